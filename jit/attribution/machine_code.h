// x86-64 instructions, reduced to what the library asks of them. Any thread may call this.
#pragma once

#include "jit/base/reader.h"

// In the order of their encoding.
enum machine_register {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    REGISTER_COUNT,
    RIP = REGISTER_COUNT,
    NO_REGISTER,
};

enum {
    CALLEE_SAVED = 1 << RBX | 1 << RBP | 1 << R12 | 1 << R13 | 1 << R14 | 1 << R15,
    ARGUMENT_REGISTER_COUNT = 6,
};

static inline uint8_t argument_register(unsigned position)
{
    static const uint8_t registers[ARGUMENT_REGISTER_COUNT] = {RDI, RSI, RDX, RCX, R8, R9};
    return registers[position];
}

enum machine_operation {
    MACHINE_OTHER,
    MACHINE_MOVE, // also with zero or sign extension
    MACHINE_LOAD_ADDRESS,
    MACHINE_ADD,
    MACHINE_SUBTRACT,
    MACHINE_INCREMENT,
    MACHINE_DECREMENT,
    MACHINE_AND,
    MACHINE_XOR,
    MACHINE_COMPARE, // cmp or test
    MACHINE_DIVIDE,
    MACHINE_PUSH,
    MACHINE_POP,
    MACHINE_NOTHING, // nop or prefetch: its memory operand cannot fault
    MACHINE_CALL,
    MACHINE_JUMP,
    MACHINE_BRANCH, // a conditional jump
    MACHINE_RETURN,
    MACHINE_TRAP,
};

enum operand_kind {
    OPERAND_NONE,
    OPERAND_REGISTER, // a general one
    OPERAND_IMMEDIATE,
    OPERAND_MEMORY,
    OPERAND_OTHER,
};

struct machine_instruction {
    int64_t immediate;    // of a direct call or jump: the distance from the instruction's end
    int32_t displacement; // of the memory operand
    uint16_t written;     // a bit for each general register that changes
    uint8_t size;
    uint8_t operation;    // enum machine_operation
    uint8_t kinds[2];     // enum operand_kind of the first two operands, destination first
    uint8_t registers[2]; // enum machine_register of those that are registers
    uint8_t width : 7;    // of the first operand, in bytes
    uint8_t extends : 1;  // a move whose source is narrower
    uint8_t base;         // enum machine_register of the memory operand
    uint8_t index;
    uint8_t memory_size; // zero without a memory operand
};

// Decodes the instruction at `offset`. False if the bytes there are none.
bool machine_decode(struct bytes code, size_t offset, struct machine_instruction *instruction);

// Intel SDM volume 1, appendix B.
enum machine_condition {
    IF_OVERFLOW = 0,
    IF_ABOVE_OR_EQUAL = 3,
    IF_EQUAL = 4,
    IF_BELOW_OR_EQUAL = 6,
    IF_NEGATED = 1, // a bit of each
    CONDITION_COUNT = 16,
};

// Of the branch at `offset`. In both its forms, the condition ends the byte before the distance.
static inline enum machine_condition machine_condition(struct bytes code, uint32_t offset,
                                                       const struct machine_instruction *branch)
{
    uint32_t distance_size = branch->size > sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint8_t);
    return code.data[offset + branch->size - distance_size - 1] % CONDITION_COUNT;
}
