// Records made from the public API alone, which has no inline tree: for precompiled code, and for
// all code of a Mono that fails the self-check.
#pragma once

#include "jit/mono/api.h"

// `may_hide_inlinees`: the JIT considered inlining something. Call it once Mono can find the code.
void outline_compiled(MonoMethod *method, struct bytes code, bool may_hide_inlinees);

void outline_precompiled(MonoJitInfo *code);
