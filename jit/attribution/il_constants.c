#include "jit/attribution/il_constants.h"

#include "jit/metadata/il_arithmetic.h"

// Origins have no width, so only the numbers count that are the same in both.
static bool is_small_constant(const origin_table *values, uint32_t value)
{
    const struct origin *origin = &values->items[value];
    return origin->kind == ORIGIN_CONSTANT && (uint64_t)origin->number <= INT32_MAX;
}

bool il_fold(const origin_table *values, enum il_opcode opcode, const uint32_t *operands,
             int64_t *result)
{
    bool takes_one = opcode == IL_BRTRUE || opcode == IL_BRFALSE || opcode == IL_SWITCH;
    if (!is_small_constant(values, operands[0]) ||
        (!takes_one && !is_small_constant(values, operands[1])))
        return false;
    struct il_integer left = {values->items[operands[0]].number, true};
    struct il_integer right = {values->items[operands[1]].number, true};
    struct il_integer folded = left;
    bool overshifts = opcode >= IL_SHL && opcode <= IL_SHR_UN && right.number >= 32;
    if (overshifts || (opcode != IL_SWITCH && !il_compute(opcode, left, right, &folded)))
        return false;
    *result = folded.number;
    return (uint64_t)*result <= INT32_MAX;
}
