// The calls and tail jumps in a method's machine code, with the import cells that they go through.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/reader.h"

#define NO_CELL INT64_MIN

struct machine_call {
    uint32_t offset;
    uint32_t size;
    bool is_tail_jump;
    int64_t cell;          // from the start of the code
    bool is_through_table; // as a virtual call or a delegate's is: `call [rax + 24]`
};

struct machine_calls {
    const struct machine_call *items; // by offset
    uint32_t count;
};

// False if the code cannot be decoded to its end. Call it under `arena_guard`.
bool machine_calls_find(struct arena *arena, struct bytes code, struct machine_calls *calls);

// A quick look at the bytes of precompiled code, whose tail jumps are all indirect.
bool machine_code_may_jump_out(struct bytes code);
