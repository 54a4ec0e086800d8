#include "jit/metadata/il_arithmetic.h"

static uint64_t without_sign(struct il_integer value)
{
    return value.is_wide ? (uint64_t)value.number : (uint32_t)value.number;
}

static bool give(uint64_t bits, bool is_wide, struct il_integer *result)
{
    *result = (struct il_integer){is_wide ? (int64_t)bits : (int32_t)bits, is_wide};
    return true;
}

static bool compute_unary(enum il_opcode opcode, struct il_integer value, struct il_integer *result)
{
    uint64_t bits = (uint64_t)value.number;
    switch (opcode) {
    case IL_BRTRUE:
    case IL_BRFALSE:
        return give((bits != 0) == (opcode == IL_BRTRUE), false, result);
    case IL_NEG:
        return give(-bits, value.is_wide, result);
    case IL_NOT:
        return give(~bits, value.is_wide, result);
    case IL_CONV_I1:
        return give((uint64_t)(int64_t)(int8_t)bits, false, result);
    case IL_CONV_I2:
        return give((uint64_t)(int64_t)(int16_t)bits, false, result);
    case IL_CONV_U1:
        return give((uint8_t)bits, false, result);
    case IL_CONV_U2:
        return give((uint16_t)bits, false, result);
    case IL_CONV_I4:
    case IL_CONV_U4:
        return give(bits, false, result);
    case IL_CONV_I:
    case IL_CONV_I8:
        return give(bits, true, result);
    case IL_CONV_U:
    case IL_CONV_U8:
        return give(without_sign(value), true, result);
    default:
        return false;
    }
}

static bool shift(enum il_opcode opcode, struct il_integer value, int64_t count,
                  struct il_integer *result)
{
    if (count < 0 || count >= (value.is_wide ? 64 : 32))
        return false;
    uint64_t bits = opcode == IL_SHL   ? without_sign(value) << count
                    : opcode == IL_SHR ? (uint64_t)(value.number >> count)
                                       : without_sign(value) >> count;
    return give(bits, value.is_wide, result);
}

static bool compare(enum il_opcode opcode, struct il_integer left, struct il_integer right,
                    struct il_integer *result)
{
    int order = (left.number > right.number) - (left.number < right.number);
    int unsigned_order =
        (without_sign(left) > without_sign(right)) - (without_sign(left) < without_sign(right));
    switch (opcode) {
    case IL_CEQ:
    case IL_BEQ:
        return give(order == 0, false, result);
    case IL_BNE_UN:
        return give(order != 0, false, result);
    case IL_CGT:
    case IL_BGT:
        return give(order > 0, false, result);
    case IL_CGT_UN:
    case IL_BGT_UN:
        return give(unsigned_order > 0, false, result);
    case IL_CLT:
    case IL_BLT:
        return give(order < 0, false, result);
    case IL_CLT_UN:
    case IL_BLT_UN:
        return give(unsigned_order < 0, false, result);
    case IL_BGE:
        return give(order >= 0, false, result);
    case IL_BGE_UN:
        return give(unsigned_order >= 0, false, result);
    case IL_BLE:
        return give(order <= 0, false, result);
    case IL_BLE_UN:
        return give(unsigned_order <= 0, false, result);
    default:
        return false;
    }
}

static bool compute_binary(enum il_opcode opcode, struct il_integer left, struct il_integer right,
                           struct il_integer *result)
{
    uint64_t first = without_sign(left);
    uint64_t second = without_sign(right);
    bool can_divide =
        second && (right.number != -1 || left.number != (left.is_wide ? INT64_MIN : INT32_MIN));
    switch (opcode) {
    case IL_ADD:
        return give(first + second, left.is_wide, result);
    case IL_SUB:
        return give(first - second, left.is_wide, result);
    case IL_MUL:
        return give(first * second, left.is_wide, result);
    case IL_AND:
        return give(first & second, left.is_wide, result);
    case IL_OR:
        return give(first | second, left.is_wide, result);
    case IL_XOR:
        return give(first ^ second, left.is_wide, result);
    case IL_DIV:
        return can_divide && give((uint64_t)(left.number / right.number), left.is_wide, result);
    case IL_REM:
        return can_divide && give((uint64_t)(left.number % right.number), left.is_wide, result);
    case IL_DIV_UN:
        return second && give(first / second, left.is_wide, result);
    case IL_REM_UN:
        return second && give(first % second, left.is_wide, result);
    default:
        return compare(opcode, left, right, result);
    }
}

bool il_compute(enum il_opcode opcode, struct il_integer left, struct il_integer right,
                struct il_integer *result)
{
    if (opcode == IL_SHL || opcode == IL_SHR || opcode == IL_SHR_UN)
        return shift(opcode, left, right.number, result);
    return compute_unary(opcode, left, result) ||
           (left.is_wide == right.is_wide && compute_binary(opcode, left, right, result));
}
