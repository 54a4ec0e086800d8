// A method's machine code, read from the program, with the ways into each instruction.
#pragma once

#include "jit/attribution/machine_code.h"
#include "jit/base/arena.h"
#include "jit/record/record.h"
#include "plugin/target/target.h"

struct listed_instruction {
    struct machine_instruction machine;
    uint32_t offset;
    const struct listed_instruction *first_jumper; // that leads here
    const struct listed_instruction *next_jumper;  // to where this one leads
    bool is_fallen_into;
    bool has_unknown_way_in; // as after a catch block, or by a switch
};

struct code_listing {
    struct bytes code;
    ARRAY(struct listed_instruction) instructions;
};

// False unless all of it can be read and decoded. Call it under `arena_guard`.
bool code_listing_read(struct arena *arena, struct target_memory memory,
                       const struct record *record, struct code_listing *listing);

// The instruction that starts at `offset`, or NULL.
struct listed_instruction *code_listing_at(const struct code_listing *listing, uint64_t offset);
