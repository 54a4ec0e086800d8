#include "jit/attribution/il_constants.h"

#include "jit/metadata/il_arithmetic.h"

// Origins have no width, so only the numbers count that are the same in both.
static bool is_small_constant(const origin_table *values, uint32_t value)
{
    const struct origin *origin = &values->items[value];
    return origin->kind == ORIGIN_CONSTANT && (uint64_t)origin->number <= INT32_MAX;
}

// Two loads of one field count if nothing can have stored to it between them.
static bool are_same(const origin_table *values, const uint32_t *operands, uint32_t first_fresh)
{
    const struct origin *left = &values->items[operands[0]];
    const struct origin *right = &values->items[operands[1]];
    if (operands[0] == operands[1])
        return operands[0];
    return (left->kind == ORIGIN_LOAD || left->kind == ORIGIN_STATIC) &&
           left->kind == right->kind && left->parent == right->parent &&
           left->number == right->number && operands[0] >= first_fresh &&
           operands[1] >= first_fresh;
}

// Not a test for equality, which is how code asks for a NaN.
static bool cancels_out(enum il_opcode opcode)
{
    return opcode == IL_SUB || opcode == IL_XOR || (opcode >= IL_BGE && opcode <= IL_BLT) ||
           opcode == IL_BGE_UN || opcode == IL_BLE_UN || opcode == IL_CGT || opcode == IL_CLT;
}

bool il_fold(const origin_table *values, uint32_t first_fresh, enum il_opcode opcode,
             const uint32_t *operands, int64_t *result)
{
    bool takes_one = opcode == IL_BRTRUE || opcode == IL_BRFALSE || opcode == IL_SWITCH;
    bool cancels = cancels_out(opcode) && are_same(values, operands, first_fresh);
    if (!cancels && (!is_small_constant(values, operands[0]) ||
                     (!takes_one && !is_small_constant(values, operands[1]))))
        return false;
    struct il_integer left = {cancels ? 0 : values->items[operands[0]].number, true};
    struct il_integer right = {cancels ? 0 : values->items[operands[1]].number, true};
    struct il_integer folded = left;
    bool overshifts = opcode >= IL_SHL && opcode <= IL_SHR_UN && right.number >= 32;
    if (overshifts || (opcode != IL_SWITCH && !il_compute(opcode, left, right, &folded)))
        return false;
    *result = folded.number;
    return (uint64_t)*result <= INT32_MAX;
}
