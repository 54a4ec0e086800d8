// Records made from the public API alone, which has no inline tree: for precompiled code, and for
// all code of a Mono that fails the self-check.
#pragma once

#include "jit/mono/api.h"

// Call it once Mono can find the code. `is_free_of_inlinees`: the JIT had no candidate.
void outline_compiled(MonoMethod *method, struct bytes code, bool is_free_of_inlinees);

void outline_precompiled(MonoJitInfo *code);
