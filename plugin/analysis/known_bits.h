// What x86-64 instructions make of 32-bit numbers that are known in part.
#pragma once

#include "jit/attribution/machine_code.h"

// Only the bits of `mask` are known, and the others mean nothing.
struct known_bits {
    uint32_t mask;
    uint32_t value;
};

static inline struct known_bits known_bits_whole(uint64_t value)
{
    return (struct known_bits){UINT32_MAX, (uint32_t)value};
}

// Gives an instruction's operand that is a general register, or else the one in memory.
typedef struct known_bits
known_bits_reader(void *context, const struct machine_instruction *instruction, uint8_t number);

struct known_bits known_bits_of_operand(const struct machine_instruction *instruction, int position,
                                        known_bits_reader *read, void *context);

// What the instruction leaves in a register that it writes. Pointers are not followed, since the
// collector moves them.
struct known_bits known_bits_result(const struct machine_instruction *instruction, uint8_t number,
                                    known_bits_reader *read, void *context);
