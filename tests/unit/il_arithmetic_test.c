#include "jit/metadata/il_arithmetic.h"
#include "tests/unit/unit.h"

static struct il_integer narrow(int32_t number)
{
    return (struct il_integer){number, false};
}

static struct il_integer wide(int64_t number)
{
    return (struct il_integer){number, true};
}

static bool gives(enum il_opcode opcode, struct il_integer left, struct il_integer right,
                  struct il_integer expected)
{
    struct il_integer result;
    return il_compute(opcode, left, right, &result) && result.number == expected.number &&
           result.is_wide == expected.is_wide;
}

static bool has_result(enum il_opcode opcode, struct il_integer left, struct il_integer right)
{
    return il_compute(opcode, left, right, &(struct il_integer){0});
}

TEST(arithmetic_wraps_at_the_width_of_its_operands)
{
    CU_ASSERT(gives(IL_ADD, narrow(INT32_MAX), narrow(1), narrow(INT32_MIN)));
    CU_ASSERT(gives(IL_ADD, wide(INT32_MAX), wide(1), wide(INT64_C(1) << 31)));
    CU_ASSERT(gives(IL_MUL, narrow(65536), narrow(65537), narrow(65536)));
    CU_ASSERT(gives(IL_SHL, wide(1), narrow(40), wide(INT64_C(1) << 40)));
}

TEST(the_unsigned_forms_see_a_negative_number_as_large)
{
    CU_ASSERT(gives(IL_REM, narrow(-7), narrow(3), narrow(-1)));
    CU_ASSERT(gives(IL_REM_UN, narrow(-7), narrow(10), narrow(9)));
    CU_ASSERT(gives(IL_SHR, narrow(-8), narrow(1), narrow(-4)));
    CU_ASSERT(gives(IL_SHR_UN, narrow(-8), narrow(28), narrow(15)));
    CU_ASSERT(gives(IL_BLT, narrow(-1), narrow(1), narrow(1)));
    CU_ASSERT(gives(IL_BLT_UN, narrow(-1), narrow(1), narrow(0)));
    CU_ASSERT(gives(IL_CONV_U8, narrow(-1), narrow(0), wide(UINT32_MAX)));
    CU_ASSERT(gives(IL_CONV_I8, narrow(-1), narrow(0), wide(-1)));
    CU_ASSERT(gives(IL_CONV_I1, wide(0x180), narrow(0), narrow(-128)));
}

TEST(what_would_throw_or_is_unspecified_has_no_result)
{
    CU_ASSERT_FALSE(has_result(IL_DIV, narrow(1), narrow(0)));
    CU_ASSERT_FALSE(has_result(IL_DIV, narrow(INT32_MIN), narrow(-1)));
    CU_ASSERT_FALSE(has_result(IL_REM, wide(INT64_MIN), wide(-1)));
    CU_ASSERT_FALSE(has_result(IL_SHL, narrow(1), narrow(32)));
    CU_ASSERT_FALSE(has_result(IL_ADD, narrow(1), wide(1)));
}
