#include "jit/base/memory.h"
#include "jit/mono/frames.h"
#include "plugin/analysis/unwind/frame_row.h"
#include "tests/unit/unit.h"

// An instruction, and the CFA just before it runs.
struct step {
    const char *bytes;
    uint8_t size;
    uint8_t base;
    int32_t offset;
    bool has_mark;
};

#define CODE(text) text, sizeof(text) - 1

static void assert_frames(const struct step *steps, size_t count, bool uses_marks)
{
    AUTO_ARENA struct arena arena = {0};
    uint8_t code[128];
    code_marks marks = {0};
    struct record record = {(uintptr_t)code};
    for (size_t index = 0; index < count; record.code_size += steps[index++].size) {
        memcpy(code + record.code_size, steps[index].bytes, steps[index].size);
        if (uses_marks && steps[index].has_mark)
            ARRAY_PUSH(&arena, &marks)->offset = record.code_size;
    }
    frames_describe(&arena, CODE_ORDINARY, marks, &record);
    uint32_t offset = 0;
    for (size_t index = 0; index < count; offset += steps[index++].size) {
        struct frame_row row;
        CU_ASSERT_FATAL(frame_row_from_record(&record, offset, &row));
        CU_ASSERT_EQUAL(row.cfa.base, steps[index].base);
        CU_ASSERT_EQUAL(row.cfa.offset, steps[index].offset);
    }
}

TEST(a_copy_of_rsp_in_rbp_is_no_frame_pointer_and_pushes_in_the_body_count)
{
    static const struct step steps[] = {
        {CODE("\x48\x83\xec\x58"), DWARF_RSP, 8},        // sub rsp, 0x58
        {CODE("\x48\x89\x2c\x24"), DWARF_RSP, 96},       // mov [rsp], rbp
        {CODE("\xff\xd0"), DWARF_RSP, 96, true},         // call rax
        {CODE("\x48\x8b\xec"), DWARF_RSP, 96, true},     // mov rbp, rsp
        {CODE("\x48\x83\xc5\x38"), DWARF_RSP, 96},       // add rbp, 0x38
        {CODE("\x50"), DWARF_RSP, 96, true},             // push rax
        {CODE("\x48\xf7\xe1"), DWARF_RSP, 104},          // mul rcx
        {CODE("\x58"), DWARF_RSP, 104},                  // pop rax
        {CODE("\x48\x8b\x2c\x24"), DWARF_RSP, 96, true}, // mov rbp, [rsp]
        {CODE("\x48\x83\xc4\x58"), DWARF_RSP, 96},       // add rsp, 0x58
        {CODE("\xc3"), DWARF_RSP, 8},                    // ret
        {CODE("\xff\xd0"), DWARF_RSP, 96, true},         // call rax
    };
    assert_frames(steps, COUNT_OF(steps), false);
    assert_frames(steps, COUNT_OF(steps), true);
}

TEST(a_finally_blocks_return_keeps_the_frame_and_a_tail_jump_gives_it_up)
{
    static const struct step steps[] = {
        {CODE("\x55"), DWARF_RSP, 8},                    // push rbp
        {CODE("\x48\x8b\xec"), DWARF_RSP, 16},           // mov rbp, rsp
        {CODE("\x48\x83\xec\x10"), DWARF_RBP, 16},       // sub rsp, 16
        {CODE("\xff\xd0"), DWARF_RBP, 16, true},         // call rax
        {CODE("\x48\x83\xc4\x10"), DWARF_RBP, 16, true}, // add rsp, 16
        {CODE("\xc3"), DWARF_RBP, 16},                   // ret
        {CODE("\xc9"), DWARF_RBP, 16, true},             // leave
        {CODE("\xff\xe0"), DWARF_RSP, 8},                // jmp rax
        {CODE("\xc9"), DWARF_RBP, 16, true},             // leave
        {CODE("\xc3"), DWARF_RSP, 8},                    // ret
    };
    assert_frames(steps, COUNT_OF(steps), false);
    assert_frames(steps, COUNT_OF(steps), true);
}
