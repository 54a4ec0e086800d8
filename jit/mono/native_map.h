// Mono's own map from a method's code to its IL, which its stack traces use.
#pragma once

#include "jit/mono/origins.h"

// Asks the public API about each instruction, which is slow. Empty for code that is too large for
// that. Call these two under `arena_guard`.
code_marks native_map_ask(struct arena *arena, MonoMethod *method, struct bytes code);

// The same for precompiled code. Reads Mono's table instead, once that has given the same answers.
code_marks native_map_read(struct arena *arena, MonoJitInfo *info, struct bytes code);
