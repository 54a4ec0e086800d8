// Functions as the JIT writes them. Each instruction comes with the CFA that holds before it runs.
#include "jit/base/memory.h"
#include "jit/coreclr/frames.h"
#include "plugin/analysis/unwind/frame_row.h"
#include "tests/unit/unit.h"

struct instruction {
    const char *bytes;
    size_t size;
    int32_t cfa_offset;
    uint8_t cfa_register;
};

#define AT(offset, text) ((struct instruction){text, sizeof(text) - 1, offset, DWARF_RSP})
#define AT_RBP(offset, text) ((struct instruction){text, sizeof(text) - 1, offset, DWARF_RBP})
#define UNWIND_INFO(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

enum {
    IMAGE_SIZE = 512,
    CODE_RVA = 128,
    FULL_INFO_SIZE = 12
};

static struct error *describe(struct arena *arena, struct record *record, struct bytes info,
                              const struct instruction *code, size_t count)
{
    uint8_t image[IMAGE_SIZE] = {0};
    memcpy(image, info.data, info.size);
    struct runtime_function function = {CODE_RVA, CODE_RVA, 0};
    for (size_t index = 0; index < count; index++) {
        memcpy(image + function.end, code[index].bytes, code[index].size);
        function.end += code[index].size;
    }
    return coreclr_describe_functions(arena, record, (struct bytes){image, sizeof(image)},
                                      &function, 1);
}

// Returns the row of the last instruction.
static struct frame_row check(struct bytes info, const struct instruction *code, size_t count)
{
    AUTO_ARENA struct arena arena = {0};
    struct record record = {0};
    ASSERT_OK(describe(&arena, &record, info, code, count));
    struct frame_row row = {0};
    uint32_t offset = 0;
    for (size_t index = 0; index < count; offset += code[index++].size) {
        CU_ASSERT_FATAL(frame_row_from_record(&record, offset, &row));
        CU_ASSERT_EQUAL(row.cfa.base, code[index].cfa_register);
        CU_ASSERT_EQUAL(row.cfa.offset, code[index].cfa_offset);
    }
    return row;
}

// push rbp; push r15; push rbx; sub rsp, 0x10
#define FULL_INFO UNWIND_INFO("\x01\x08\x04\x00\x08\x12\x04\x30\x03\xF0\x01\x50")
#define FULL_PROLOGUE AT(8, "\x55"), AT(16, "\x41\x57"), AT(24, "\x53"), AT(32, "\x48\x83\xEC\x10")
#define FULL_EPILOGUE AT(48, "\x48\x83\xC4\x10"), AT(32, "\x5B"), AT(24, "\x41\x5F"), AT(16, "\x5D")

TEST(every_way_out_of_a_method_is_an_epilogue)
{
    const struct instruction code[] = {
        FULL_PROLOGUE,     FULL_EPILOGUE,
        AT(8, "\xC3"),                                                        // ret
        FULL_EPILOGUE,     AT(8, "\xE9\x00\x10\x00\x00"),                     // jmp far ahead
        FULL_EPILOGUE,     AT(8, "\xFF\x25\x00\x10\x00\x00"),                 // jmp [rip + 0x1000]
        FULL_EPILOGUE,     AT(8, "\x48\xFF\xE0"),                             // jmp rax
        FULL_EPILOGUE,     AT(8, "\x49\xFF\x64\x24\x18"),                     // jmp [r12 + 0x18]
        FULL_EPILOGUE,     AT(8, "\x48\xB8\x01\x02\x03\x04\x05\x06\x07\x08"), // mov rax, constant
        AT(8, "\xFF\x20"),                                                    // jmp [rax]
        AT(48, "\xCC"),
    };
    struct frame_row row = check(FULL_INFO, code, COUNT_OF(code));
    CU_ASSERT_EQUAL(row.registers[DWARF_RBP].offset, -16);
    CU_ASSERT_EQUAL(row.registers[DWARF_R15].offset, -24);
    CU_ASSERT_EQUAL(row.registers[DWARF_RBX].offset, -32);
    CU_ASSERT_EQUAL(row.registers[DWARF_R14].kind, RULE_UNCHANGED);
}

TEST(bytes_inside_an_instruction_are_no_epilogue)
{
    const struct instruction pops_only[] = {
        AT(8, "\x55"),          AT(16, "\xB8\x5D\xC3\x00\x00"), // mov eax, 0xC35D
        AT(16, "\x83\xF8\x5D"),                                 // cmp eax, 0x5D
        AT(16, "\xFF\xE1"),                                     // jmp rcx
        AT(16, "\x5D"),         AT(8, "\xC3"),
        AT(16, "\xCC"),
    };
    check(UNWIND_INFO("\x01\x01\x01\x00\x01\x50"), pops_only, COUNT_OF(pops_only));

    const struct instruction with_locals[] = {
        AT(8, "\x55"),
        AT(16, "\x48\x83\xEC\x10"),
        AT(32, "\x48\xB8\x48\x83\xC4\x10\x5D\xC3\x00\x00"), // mov rax, the epilogue's bytes
        AT(32, "\x48\x83\xC4\x10"),
        AT(16, "\x5D"),
        AT(8, "\xC3"),
    };
    struct bytes info = UNWIND_INFO("\x01\x05\x02\x00\x05\x12\x01\x50");
    check(info, with_locals, COUNT_OF(with_locals));

    AUTO_ARENA struct arena arena = {0};
    struct record record = {0};
    ASSERT_OK(describe(&arena, &record, info, with_locals, COUNT_OF(with_locals)));
    struct frame_row row;
    CU_ASSERT(frame_row_from_record(&record, 14, &row) && row.cfa.offset == 32);
}

TEST(a_frame_with_localloc_follows_rbp_until_its_epilogue)
{
    const struct instruction code[] = {
        AT(8, "\x55"),
        AT(16, "\x48\x83\xEC\x10"),
        AT(32, "\x48\x8D\x6C\x24\x10"), // lea rbp, [rsp + 0x10]
        AT_RBP(16, "\x6A\x00"),         // push 0
        AT_RBP(16, "\x48\x8D\x65\x00"), // lea rsp, [rbp]
        AT(16, "\x5D"),
        AT(8, "\xC3"),
        AT_RBP(16, "\xCC"),
    };
    check(UNWIND_INFO("\x01\x0A\x03\x15\x0A\x03\x05\x12\x01\x50"), code, COUNT_OF(code));
}

TEST(an_osr_method_starts_inside_the_frame_that_it_takes_over)
{
    const struct instruction code[] = {
        AT(144, "\x48\x83\xEC\x10"),
        AT(160, "\x48\x89\x9C\x24\x88\x00\x00\x00"), // mov [rsp + 0x88], rbx
        AT(160, "\x48\x81\xC4\x88\x00\x00\x00"),
        AT(24, "\x5B"),
        AT(16, "\x5D"),
        AT(8, "\xC3"),
    };
    struct frame_row row =
        check(UNWIND_INFO("\x01\x0C\x05\x00\x0C\x34\x11\x00\x04\x12\x00\xF2\x00\x50"), code,
              COUNT_OF(code));
    CU_ASSERT_EQUAL(row.registers[DWARF_RBX].offset, -24);
}

TEST(damaged_unwind_information_is_refused)
{
    const struct instruction code[] = {FULL_PROLOGUE, FULL_EPILOGUE, AT(8, "\xC3")};
    AUTO_ARENA struct arena arena = {0};
    struct record record = {0};
    ASSERT_ERROR(describe(&arena, &record, UNWIND_INFO("\x02"), code, COUNT_OF(code)), "invalid");
    ASSERT_ERROR(describe(&arena, &record, UNWIND_INFO("\x21"), code, COUNT_OF(code)), "split");

    // No byte, whatever its value, may lead outside the image or to rules out of order.
    for (size_t place = 0; place < FULL_INFO.size; place++) {
        for (int value = 0; value <= UINT8_MAX; value++) {
            uint8_t info[FULL_INFO_SIZE];
            memcpy(info, FULL_INFO.data, sizeof(info));
            info[place] = (uint8_t)value;
            struct error *error =
                describe(&arena, &record, (struct bytes){info, sizeof(info)}, code, COUNT_OF(code));
            for (uint32_t index = 1; !error && index < record.regions->rule_count; index++)
                CU_ASSERT(record.regions->rules[index - 1].offset <=
                          record.regions->rules[index].offset);
            error_destroy(error);
        }
    }
}
