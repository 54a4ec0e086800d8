// What a straight run of machine code must have done, given some of the registers at its end.
#pragma once

#include "plugin/analysis/code_listing.h"
#include "plugin/analysis/known_bits.h"

struct straight_run {
    const struct listed_instruction *instructions;
    uint32_t count;
    const uint64_t *registers;
    uint16_t known; // a bit for each of those that counts
};

// The instructions that must have run just before `end`.
struct straight_run straight_run_before(const struct listed_instruction *end,
                                        const uint64_t *registers, uint16_t known);

// False if the run cannot have ended so. Otherwise `state` says what all registers hold then.
bool straight_run_follow(const struct straight_run *run, struct known_bits state[REGISTER_COUNT]);

// Its context is such a state.
known_bits_reader straight_run_read_state;

// The instruction that gives a register its last value, if that takes it whole from memory.
const struct listed_instruction *straight_run_load(const struct straight_run *run, uint8_t number);

// Whether the pointer through which one of the instructions reads is still in its known register.
bool straight_run_keeps_base(const struct straight_run *run,
                             const struct listed_instruction *instruction);

// If the run loads a register from a field, gives what the same loads would give now.
bool straight_run_reload(const struct straight_run *run, uint8_t number,
                         struct target_memory memory, uint64_t *pointer);
