#include "plugin/analysis/known_bits.h"

static const struct known_bits unknown = {0};

struct known_bits known_bits_of_operand(const struct machine_instruction *instruction, int position,
                                        known_bits_reader *read, void *context)
{
    enum operand_kind kind = instruction->kinds[position];
    if (kind == OPERAND_IMMEDIATE)
        return known_bits_whole((uint64_t)instruction->immediate);
    return kind == OPERAND_REGISTER || kind == OPERAND_MEMORY
               ? read(context, instruction, instruction->registers[position])
               : unknown;
}

// A carry may come out of the first unknown bit.
static struct known_bits add(struct known_bits left, struct known_bits right, int sign)
{
    uint32_t both = left.mask & right.mask;
    return (struct known_bits){both & ~(both + 1), left.value + (uint32_t)sign * right.value};
}

static struct known_bits combine(enum machine_operation operation, struct known_bits left,
                                 struct known_bits right)
{
    uint32_t both = left.mask & right.mask;
    if (operation == MACHINE_AND)
        return (struct known_bits){both | (left.mask & ~left.value) | (right.mask & ~right.value),
                                   left.value & right.value};
    if (operation == MACHINE_XOR)
        return (struct known_bits){both, left.value ^ right.value};
    return add(left, right, operation == MACHINE_ADD ? 1 : -1);
}

struct known_bits known_bits_result(const struct machine_instruction *instruction, uint8_t number,
                                    known_bits_reader *read, void *context)
{
    enum machine_operation operation = instruction->operation;
    if (number != instruction->registers[0] || instruction->width != sizeof(uint32_t))
        return unknown;
    if (operation == MACHINE_XOR && instruction->registers[1] == number)
        return known_bits_whole(0);
    switch (operation) {
    case MACHINE_MOVE: {
        struct known_bits source = known_bits_of_operand(instruction, 1, read, context);
        source.mask &= instruction->extends ? UINT8_MAX : UINT32_MAX;
        return source;
    }
    case MACHINE_ADD:
    case MACHINE_SUBTRACT:
    case MACHINE_AND:
    case MACHINE_XOR:
        return combine(operation, read(context, instruction, number),
                       known_bits_of_operand(instruction, 1, read, context));
    case MACHINE_INCREMENT:
    case MACHINE_DECREMENT:
        return add(read(context, instruction, number), known_bits_whole(1),
                   operation == MACHINE_INCREMENT ? 1 : -1);
    case MACHINE_LOAD_ADDRESS:
        if (instruction->base >= REGISTER_COUNT || instruction->index != NO_REGISTER)
            return unknown;
        return add(read(context, instruction, instruction->base),
                   known_bits_whole((uint64_t)instruction->displacement), 1);
    default:
        return unknown;
    }
}
