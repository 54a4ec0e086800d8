// Call-frame information for Mono's code, read off the instructions. Mono's own leaves out
// trampolines and tail calls, and is out of the public API's reach.
#pragma once

#include "jit/mono/origins.h"

enum code_kind {
    CODE_ORDINARY,
    CODE_GENERIC_TRAMPOLINE, // entered with a second return address on the stack, which it drops
    CODE_THROW_TRAMPOLINE,   // Mono points its copy of the return address at the check that failed
};

// Sets the regions of a record, given its `code_start` and `code_size`. Marks, if there are any,
// only save time. Call it under `arena_guard`.
void frames_describe(struct arena *arena, enum code_kind kind, code_marks marks,
                     struct record *record);
