#include "plugin/inference/matching.h"
#include "tests/unit/bytes.h"
#include "tests/unit/unit.h"

TEST(calls_are_traced_to_their_import_cells)
{
    struct bytes code = BYTES(0xff, 0x15, 0x00, 0x01, 0, 0,       // call [rip + 0x100]
                              0x4c, 0x8d, 0x1d, 0x00, 0x02, 0, 0, // lea r11, [rip + 0x200]
                              0x41, 0xff, 0x13,                   // call [r11]
                              0x41, 0xff, 0x13,                   // call [r11], which is lost
                              0xff, 0xe0,                         // jmp rax: a switch
                              0x48, 0x8d, 0x05, 0x00, 0x03, 0, 0, // lea rax, [rip + 0x300]
                              0x48, 0xff, 0x20);                  // rex.w jmp [rax]
    AUTO_ARENA struct arena arena = {0};
    struct machine_calls calls;
    CU_ASSERT_FATAL(machine_calls_find(&arena, code, &calls) && calls.count == 4);
    CU_ASSERT_EQUAL(calls.items[0].cell, 6 + 0x100);
    CU_ASSERT_EQUAL(calls.items[1].cell, 13 + 0x200);
    CU_ASSERT_EQUAL(calls.items[2].cell, NO_CELL);
    CU_ASSERT(calls.items[3].is_tail_jump && calls.items[3].cell == 28 + 0x300);
    CU_ASSERT(machine_code_may_jump_out(code));
    code.size -= 3;
    CU_ASSERT_FALSE(machine_code_may_jump_out(code));
}

TEST(a_cell_is_forgotten_where_paths_join)
{
    struct bytes code = BYTES(0x74, 0x07,                         // je over the lea
                              0x4c, 0x8d, 0x1d, 0x00, 0x02, 0, 0, // lea r11, [rip + 0x200]
                              0x41, 0xff, 0x13);                  // call [r11]
    AUTO_ARENA struct arena arena = {0};
    struct machine_calls calls;
    CU_ASSERT_FATAL(machine_calls_find(&arena, code, &calls) && calls.count == 1);
    CU_ASSERT_EQUAL(calls.items[0].cell, NO_CELL);
}

static const struct known_method root = {{.id = 1, .name = "Root"}};
static const struct known_method leaf = {{.id = 2, .name = "Leaf"}};

// The root calls Leaf at IL offset 1, and at 11 calls a method that may be inlined and calls Leaf.
// Statements start at 0 and 10, at the same offsets in the machine code.
static struct record match(struct arena *arena, const struct machine_call *calls, uint32_t count)
{
    static struct call_site sites[] = {
        {{0, 1}, 1, &leaf, DISPATCH_DIRECT},
        {{1, 0}, 11, &leaf, DISPATCH_DIRECT},
    };
    static uint32_t root_offsets[] = {NO_IL_OFFSET, 11};
    static const struct statement_mark marks[] = {{0, 0}, {10, 10}};
    static const struct import targets[] = {{IMPORT_METHOD, &leaf}, {IMPORT_METHOD, &leaf}};
    struct call_tree tree = {
        .nodes.count = 2, .sites = {sites, 2}, .root_offsets = {root_offsets, 2}};
    struct matching matching = {arena, &root, &tree, {marks, 2}, {calls, count}, targets, true};
    struct record record = {.code_size = 20};
    CU_ASSERT_FATAL(matching_describe(&matching, &record));
    return record;
}

TEST(statements_tell_two_calls_of_one_method_apart)
{
    AUTO_ARENA struct arena arena = {0};
    struct record record = match(&arena, (struct machine_call[]){{2, 6}, {12, 6}}, 2);
    for (uint32_t node = 0; node < 2; node++) {
        const struct span *span = record_span_at(&record, 2 + 10 * node);
        CU_ASSERT(span->kind == SPAN_CALL && span->reading_count == 1 && !span->is_approximate);
        CU_ASSERT_EQUAL(span->readings[0].place.node, node);
    }
}

TEST(a_call_that_may_be_two_merged_ones_has_both_readings)
{
    AUTO_ARENA struct arena arena = {0};
    struct record record = match(&arena, (struct machine_call[]){{2, 6}}, 1);
    CU_ASSERT_EQUAL(record_span_at(&record, 2)->reading_count, 2);
}

TEST(code_between_calls_is_never_exact_when_something_may_be_inlined)
{
    AUTO_ARENA struct arena arena = {0};
    struct record record = match(&arena, (struct machine_call[]){{2, 6}}, 1);
    const struct span *span = record_span_at(&record, 15);
    CU_ASSERT(span->kind == SPAN_PLAIN && span->is_approximate && span->reading_count == 2);
}

TEST(a_virtual_call_is_never_exact_if_an_override_may_be_inlined_there)
{
    AUTO_ARENA struct arena arena = {0};
    struct call_site site = {{0, 1}, 1, &leaf, DISPATCH_VIRTUAL};
    struct call_tree tree = {.nodes.count = 1, .sites = {&site, 1}};
    struct matching matching = {&arena,
                                &root,
                                &tree,
                                {&(struct statement_mark){0, 0}, 1},
                                {&(struct machine_call){2, 6}, 1},
                                &(struct import){IMPORT_UNKNOWN}};
    for (int may_guess = 0; may_guess <= 1; may_guess++) {
        struct record record = {.code_size = 20};
        matching.may_hide_guesses = may_guess;
        CU_ASSERT_FATAL(matching_describe(&matching, &record));
        CU_ASSERT_EQUAL(record_span_at(&record, 2)->is_approximate, may_guess);
    }
}
