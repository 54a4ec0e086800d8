// Call-frame information for CoreCLR's code.
#pragma once

#include "jit/base/arena.h"
#include "jit/record/record.h"

// Sets the regions of JIT-compiled code from the runtime's code header, given the record's
// `code_start`, `code_size` and `tier`. Call it under `arena_guard`.
struct error *coreclr_describe_frames(struct arena *arena, struct record *record);
