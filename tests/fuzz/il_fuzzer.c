#include "jit/metadata/il.h"
#include "tests/fuzz/fuzzer.h"

static void check_instruction(const struct il_instruction *instruction, size_t code_size)
{
    REQUIRE(instruction->size > 0 && instruction->offset + instruction->size <= code_size);
    REQUIRE(*il_opcode_name(instruction->opcode));
    if (instruction->flow == IL_FLOW_BRANCH || instruction->flow == IL_FLOW_CONDITIONAL)
        REQUIRE(instruction->target < code_size);
    if (instruction->flow == IL_FLOW_SWITCH)
        for (uint32_t index = 0; index < instruction->target_count; index++)
            REQUIRE(il_switch_target(instruction, index) < code_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct il_body body;
    if (!accepts(il_body_parse((struct bytes){data, size}, &body)))
        return 0;
    struct il_instruction instruction;
    for (uint32_t offset = 0; il_decode(body.code, offset, &instruction);
         offset += instruction.size)
        check_instruction(&instruction, body.code.size);
    REQUIRE(body.clause_count <= size);
    for (uint32_t index = 0; index < body.clause_count; index++)
        il_body_clause(&body, index);
    return 0;
}
