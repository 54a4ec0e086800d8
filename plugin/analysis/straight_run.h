// What a straight run of machine code must have done, given some of the registers at its end.
#pragma once

#include "jit/attribution/machine_code.h"
#include "plugin/target/target.h"

struct straight_run {
    const struct machine_instruction *instructions;
    uint32_t count;
    const uint64_t *registers;
    uint16_t known; // a bit for each of those that counts
};

// Of a 32-bit number. Only the bits of `mask` are known, and the others mean nothing.
struct known_bits {
    uint32_t mask;
    uint32_t value;
};

// False if the run cannot have ended so. Otherwise `state` says what all registers hold then.
// Pointers are not followed: the collector moves them.
bool straight_run_follow(const struct straight_run *run, struct known_bits state[REGISTER_COUNT]);

// Nothing is known of one in memory.
struct known_bits known_bits_of_operand(const struct machine_instruction *instruction, int position,
                                        const struct known_bits *state);

// The instruction that gives a register its last value, if that takes it whole from memory.
const struct machine_instruction *straight_run_load(const struct straight_run *run, uint8_t number);

// Whether the pointer through which one of the instructions reads is still in its known register.
bool straight_run_keeps_base(const struct straight_run *run,
                             const struct machine_instruction *instruction);

// If the run loads a register from a field, gives what the same loads would give now.
bool straight_run_reload(const struct straight_run *run, uint8_t number,
                         struct target_memory memory, uint64_t *pointer);
