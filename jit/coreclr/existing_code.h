// Records of JIT-compiled code whose compilation the library did not see.
#pragma once

#include "jit/record/record.h"

void coreclr_publish_existing_code(uintptr_t handle, uint64_t start, uint32_t size, enum tier tier);
