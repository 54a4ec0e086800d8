// Finds the epilogues of a function, of which unwind codes say nothing. The JIT writes all of one
// function's epilogues alike: release the locals, pop the saved registers, then return or jump.
#pragma once

#include <stdbool.h>

#include "jit/base/reader.h"

enum {
    MAXIMUM_SAVED_REGISTERS = 16
};

// A frame as the prologue leaves it.
struct frame_layout {
    uint32_t size;          // with the return address
    bool has_variable_size; // by `localloc`, so that only rbp tells where it is
    // By the numbers that instructions use, from the slot below the return address down.
    uint8_t saved[MAXIMUM_SAVED_REGISTERS];
    uint32_t saved_count;
};

// Offsets count from the start of the function.
struct epilogue {
    uint32_t pops; // the first instruction after the release of the locals
    uint32_t end;  // past the return or the jump
};

struct epilogue_search {
    struct bytes code;
    uint32_t boundary; // the furthest offset at which an instruction is known to start
    uint32_t next;
    uint32_t release_size;
    uint32_t pattern_size;
    uint8_t pattern[8 + 2 * MAXIMUM_SAVED_REGISTERS];
};

void epilogue_search_init(struct epilogue_search *search, struct bytes code, uint32_t prologue_size,
                          const struct frame_layout *layout);
bool epilogue_search_next(struct epilogue_search *search, struct epilogue *epilogue);

uint32_t pop_instruction_size(uint8_t machine_register);
