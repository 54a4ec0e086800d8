#include "jit/metadata/il.h"
#include "tests/unit/bytes.h"
#include "tests/unit/unit.h"

static struct il_instruction decoded(struct bytes code, uint32_t offset)
{
    struct il_instruction instruction;
    CU_ASSERT_FATAL(il_decode(code, offset, &instruction));
    return instruction;
}

static bool is_refused(struct bytes code)
{
    return !il_decode(code, 0, &(struct il_instruction){0});
}

TEST(short_forms_decode_as_their_long_ones)
{
    struct il_instruction minus_one = decoded(BYTES(0x15), 0);
    CU_ASSERT(minus_one.opcode == IL_LDC_I4 && minus_one.constant == -1 && minus_one.size == 1);
    CU_ASSERT_EQUAL(decoded(BYTES(0x1f, 0xf6), 0).constant, -10);
    struct il_instruction third_local = decoded(BYTES(0x0c), 0);
    CU_ASSERT(third_local.opcode == IL_STLOC && third_local.index == 2 && third_local.pops == 1);
    struct il_instruction address = decoded(BYTES(0x12, 0xc8), 0);
    CU_ASSERT(address.opcode == IL_LDLOCA && address.index == 200);
}

TEST(a_branch_target_counts_from_the_start_of_the_code)
{
    struct il_instruction backwards = decoded(BYTES(0x00, 0x00, 0x32, 0xfd), 2);
    CU_ASSERT(backwards.opcode == IL_BLT && backwards.flow == IL_FLOW_CONDITIONAL);
    CU_ASSERT_EQUAL(backwards.target, 1);
}

TEST(switch_targets_count_from_the_end_of_the_table)
{
    struct bytes code = BYTES(0x45, 2, 0, 0, 0, 1, 0, 0, 0, 0xf3, 0xff, 0xff, 0xff, 0x00, 0x2a);
    struct il_instruction instruction = decoded(code, 0);
    CU_ASSERT(instruction.size == 13 && instruction.target_count == 2);
    CU_ASSERT_EQUAL(il_switch_target(&instruction, 0), 14);
    CU_ASSERT_EQUAL(il_switch_target(&instruction, 1), 0);
}

TEST(malformed_instructions_are_refused)
{
    CU_ASSERT(is_refused((struct bytes){0}));
    CU_ASSERT(is_refused(BYTES(0x24)));
    CU_ASSERT(is_refused(BYTES(0xfe)));
    CU_ASSERT(is_refused(BYTES(0x28, 1, 0, 0)));
    CU_ASSERT(is_refused(BYTES(0x2b, 0x00)));
    CU_ASSERT(is_refused(BYTES(0x2b, 0xfd)));
    CU_ASSERT(is_refused(BYTES(0x45, 0xff, 0xff, 0xff, 0xff)));
}

TEST(a_fat_header_gives_its_code_and_clauses)
{
    struct bytes bytes = BYTES(0x0b, 0x30, 5, 0, 1, 0, 0, 0, 7, 0, 0, 0x11, // header
                               0x2a, 0, 0, 0,                               // code
                               0x01, 16, 0, 0, 2, 0, 3, 0, 4, 5, 0, 6, 0, 0, 0, 0);
    struct il_body body;
    ASSERT_OK(il_body_parse(bytes, &body));
    CU_ASSERT(body.code.size == 1 && body.max_stack == 5 && body.locals_token == 0x11000007);
    CU_ASSERT_EQUAL_FATAL(body.clause_count, 1);
    struct il_clause clause = il_body_clause(&body, 0);
    CU_ASSERT(clause.kind == IL_CLAUSE_FINALLY && clause.try_offset == 3 && clause.try_size == 4);
    CU_ASSERT(clause.handler_offset == 5 && clause.handler_size == 6);
    while (--bytes.size > 0)
        ASSERT_ERROR(il_body_parse(bytes, &body), "cut short");
}
