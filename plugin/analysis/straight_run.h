// What a straight run of machine code must have done, given some of the registers at its end.
#pragma once

#include "plugin/analysis/code_listing.h"
#include "plugin/analysis/known_bits.h"

struct straight_run {
    const struct listed_instruction *instructions;
    uint32_t count;
    const uint64_t *registers;
    uint16_t known; // a bit for each of those that counts
    struct target_memory memory;
    bool is_memory_untouched; // since the run ended
};

// What is known of the registers before one of its instructions.
struct run_state {
    const struct straight_run *run;
    uint32_t position;
    struct known_bits registers[REGISTER_COUNT];
};

// Sets the run's instructions to those that must have run just before `end`.
void straight_run_end_at(struct straight_run *run, const struct listed_instruction *end);

// False if the run cannot have ended so. Otherwise `state` is that at its last instruction.
bool straight_run_follow(const struct straight_run *run, struct run_state *state);

// Its context is such a state.
known_bits_reader straight_run_read_state;

// The instruction that gives a register its last value, if that takes it whole from memory.
const struct listed_instruction *straight_run_load(const struct straight_run *run, uint8_t number);

// Whether the pointer through which one of the instructions reads is still in its known register.
bool straight_run_keeps_base(const struct straight_run *run,
                             const struct listed_instruction *instruction);

// If the run loads a register from memory, gives what the same loads would give now.
bool straight_run_reload(const struct straight_run *run, uint8_t number, uint64_t *pointer);
