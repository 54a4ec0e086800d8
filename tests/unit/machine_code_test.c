#include "jit/attribution/machine_code.h"

#include <capstone/capstone.h>
#include <stdlib.h>

#include "tests/unit/bytes.h"
#include "tests/unit/unit.h"

static struct machine_instruction decode(struct bytes code)
{
    struct machine_instruction instruction;
    CU_ASSERT_FATAL(machine_decode(code, 0, &instruction));
    CU_ASSERT_EQUAL(instruction.size, code.size);
    return instruction;
}

TEST(a_known_form_takes_its_own_displacement_and_immediate)
{
    decode(BYTES(0x48, 0x83, 0x7f, 0x08, 0x01)); // cmp qword [rdi + 8], 1
    struct machine_instruction second = decode(BYTES(0x48, 0x83, 0x7f, 0xf0, 0xfe));
    CU_ASSERT_EQUAL(second.operation, MACHINE_COMPARE);
    CU_ASSERT_EQUAL(second.base, RDI);
    CU_ASSERT_EQUAL(second.displacement, -16);
    CU_ASSERT_EQUAL(second.immediate, -2);
    CU_ASSERT_FALSE(machine_decode(BYTES(0x48, 0x83, 0x7f, 0xf0), 0, &second));
}

TEST(vector_instructions_newer_than_capstone_still_have_their_size)
{
    decode(BYTES(0x62, 0xf3, 0x7d, 0x48, 0x25, 0x44, 0x24, 0x01, 0xca)); // vpternlogd, with memory
    decode(BYTES(0xc4, 0xe2, 0x7d, 0x50, 0x85, 0x00, 0x01, 0x00, 0x00)); // vpdpbusd
}

// Few distinct leading bytes make many instructions share a form.
TEST(remembered_forms_agree_with_capstone)
{
    static const uint8_t leads[] = {0x48, 0x49, 0x4c, 0x41, 0x66, 0x8b, 0x89, 0x8d,
                                    0x83, 0x81, 0xc7, 0xff, 0xe8, 0x74, 0x0f, 0xb6,
                                    0x84, 0xb8, 0x45, 0x44, 0x24, 0x05};
    csh capstone;
    CU_ASSERT_FATAL(cs_open(CS_ARCH_X86, CS_MODE_64, &capstone) == CS_ERR_OK);
    cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    cs_insn *truth = cs_malloc(capstone);
    unsigned seed = 1;
    unsigned compared = 0;
    for (int round = 0; round < 20000; round++) {
        uint8_t bytes[15];
        for (size_t index = 0; index < sizeof(bytes); index++)
            bytes[index] = index < 3 ? leads[rand_r(&seed) % sizeof(leads)] : rand_r(&seed);
        const uint8_t *cursor = bytes;
        size_t size = sizeof(bytes);
        uint64_t address = 0;
        struct machine_instruction ours;
        if (!cs_disasm_iter(capstone, &cursor, &size, &address, truth))
            continue;
        compared++;
        CU_ASSERT_FATAL(machine_decode((struct bytes){bytes, sizeof(bytes)}, 0, &ours));
        CU_ASSERT_FATAL(ours.size == truth->size);
        for (int position = 0; position < truth->detail->x86.op_count; position++) {
            const cs_x86_op *operand = &truth->detail->x86.operands[position];
            CU_ASSERT_FATAL(operand->type != X86_OP_MEM ||
                            ours.displacement == (int32_t)operand->mem.disp);
        }
    }
    CU_ASSERT(compared > 10000);
    cs_free(truth, 1);
    cs_close(&capstone);
}
