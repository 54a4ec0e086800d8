#include "jit/attribution/il_constants.h"

enum {
    NOT_FOLDED = -1,
    WORD_BITS = 32,
};

static int64_t small_constant(const origin_table *values, uint32_t value)
{
    const struct origin *origin = &values->items[value];
    bool is_small = origin->kind == ORIGIN_CONSTANT && (uint64_t)origin->number <= INT32_MAX;
    return is_small ? origin->number : NOT_FOLDED;
}

static int64_t fold_pair(enum il_opcode opcode, int64_t left, int64_t right)
{
    switch (opcode) {
    case IL_AND:
        return left & right;
    case IL_OR:
        return left | right;
    case IL_XOR:
        return left ^ right;
    case IL_MUL:
        return left * right;
    case IL_DIV:
    case IL_DIV_UN:
        return right ? left / right : NOT_FOLDED;
    case IL_REM:
    case IL_REM_UN:
        return right ? left % right : NOT_FOLDED;
    case IL_SHL:
        return right < WORD_BITS ? left << right : NOT_FOLDED;
    case IL_SHR:
    case IL_SHR_UN:
        return right < WORD_BITS ? left >> right : NOT_FOLDED;
    case IL_CEQ:
    case IL_BEQ:
        return left == right;
    case IL_BNE_UN:
        return left != right;
    case IL_CGT:
    case IL_CGT_UN:
    case IL_BGT:
    case IL_BGT_UN:
        return left > right;
    case IL_CLT:
    case IL_CLT_UN:
    case IL_BLT:
    case IL_BLT_UN:
        return left < right;
    case IL_BGE:
    case IL_BGE_UN:
        return left >= right;
    case IL_BLE:
    case IL_BLE_UN:
        return left <= right;
    default:
        return NOT_FOLDED;
    }
}

bool il_fold(const origin_table *values, enum il_opcode opcode, const uint32_t *operands,
             int64_t *result)
{
    int64_t left = small_constant(values, operands[0]);
    int64_t right = small_constant(values, operands[1]);
    if (left == NOT_FOLDED)
        return false;
    if (opcode == IL_BRTRUE || opcode == IL_BRFALSE)
        *result = (left != 0) == (opcode == IL_BRTRUE);
    else if (opcode == IL_SWITCH)
        *result = left;
    else
        *result = right == NOT_FOLDED ? NOT_FOLDED : fold_pair(opcode, left, right);
    return (uint64_t)*result <= INT32_MAX;
}
