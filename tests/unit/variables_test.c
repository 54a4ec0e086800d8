#include <stdlib.h>

#include "jit/base/memory.h"
#include "jit/record/registers.h"
#include "jit/values/blocks.h"
#include "jit/values/captures.h"
#include "jit/values/locations.h"
#include "tests/unit/unit.h"

enum {
    CODE_SIZE = 100,
};

// A prologue up to 10, a call from 20 to 25, and an epilogue from 60 to 64.
static const struct span spans[] = {
    {0, SPAN_PROLOGUE}, {10, SPAN_PLAIN}, {20, SPAN_CALL}, {25, SPAN_PLAIN}};
static const struct frame_rule rules[] = {
    {1, FRAME_DEFINE_CFA, DWARF_RSP, 16},  {4, FRAME_DEFINE_CFA, DWARF_RSP, 48},
    {60, FRAME_DEFINE_CFA, DWARF_RSP, 16}, {63, FRAME_DEFINE_CFA, DWARF_RSP, 8},
    {64, FRAME_DEFINE_CFA, DWARF_RSP, 48},
};
static const struct code_region region = {0, CODE_SIZE, 4, .rules = rules,
                                          .rule_count = COUNT_OF(rules)};

static void assert_kept(enum tier tier, struct location claimed, const char *expected)
{
    AUTO_ARENA struct arena arena = {0};
    struct record record = {.code_size = CODE_SIZE,
                            .tier = tier,
                            .spans = spans,
                            .span_count = COUNT_OF(spans),
                            .regions = &region,
                            .region_count = 1};
    struct location_filter filter;
    location_list kept = {0};
    location_filter_init(&filter, &arena, &record);
    location_filter_add(&filter, claimed, &kept);
    const char *text = "";
    for (uint32_t index = 0; index < kept.count; index++)
        text =
            arena_format(&arena, "%s[%u,%u)", text, kept.items[index].start, kept.items[index].end);
    CU_ASSERT_STRING_EQUAL(text, expected);
}

TEST(a_stack_slot_holds_only_while_the_frame_stands)
{
    assert_kept(TIER_QUICK, (struct location){0, 2 * CODE_SIZE, DWARF_RBP, true},
                "[10,60)[64,100)");
}

TEST(a_saved_register_holds_across_a_call)
{
    assert_kept(TIER_OPTIMIZED, (struct location){12, 40, DWARF_RBX}, "[12,40)");
}

TEST(a_scratch_register_holds_at_entry_and_until_a_call_has_begun)
{
    assert_kept(TIER_OPTIMIZED, (struct location){0, 40, DWARF_RDI}, "[0,1)[10,21)");
    assert_kept(TIER_OPTIMIZED, (struct location){25, 40, DWARF_XMM0}, "[25,40)");
    assert_kept(TIER_OPTIMIZED, (struct location){22, 40, DWARF_RAX}, "");
}

TEST(code_that_is_entered_in_a_loop_has_no_arguments_in_registers)
{
    assert_kept(TIER_OSR, (struct location){0, 10, DWARF_RDI}, "");
}

// Cuts `range` into nested scopes, as a compiler would.
static void make_scopes(struct il_range range, unsigned *seed, struct il_range *scopes,
                        uint32_t *count, uint32_t limit)
{
    for (uint32_t start = range.start; start < range.end && *count < limit;) {
        struct il_range inner = {start, start + 1 + (uint32_t)rand_r(seed) % (range.end - start)};
        if (rand_r(seed) % 3) {
            scopes[(*count)++] = inner;
            make_scopes(inner, seed, scopes, count, limit);
        }
        start = inner.end;
    }
}

TEST(a_variable_is_visible_exactly_in_its_scope)
{
    for (unsigned round = 1; round <= 200; round++) {
        AUTO_ARENA struct arena arena = {0};
        struct il_range scopes[30] = {0};
        struct variable items[COUNT_OF(scopes)] = {0};
        struct variables variables = {items};
        make_scopes((struct il_range){0, CODE_SIZE}, &(unsigned){round}, scopes, &variables.count,
                    COUNT_OF(scopes));
        blocks_arrange(&arena, items, scopes, CODE_SIZE, &variables);
        unsigned mistakes = 0;
        for (uint32_t index = 0; index < variables.count * CODE_SIZE; index++) {
            uint32_t offset = index % CODE_SIZE;
            uint32_t own = items[index / CODE_SIZE].block;
            struct il_range scope = scopes[index / CODE_SIZE];
            uint32_t block = variables_block_at(&variables, offset);
            while (block && block != own)
                block = variables.blocks[block].parent;
            mistakes += (block == own) != (scope.start <= offset && offset < scope.end);
        }
        CU_ASSERT_EQUAL(mistakes, 0);
    }
}

TEST(fields_that_compilers_make_get_the_names_that_their_authors_wrote)
{
    static const char *const names[][2] = {
        {"count", "count"},   {"Age@", "Age"},          {"<Total>k__BackingField", "Total"},
        {"<sum>5__2", "sum"}, {"<sum>__0", "sum"},      {"<>4__this", "this"},
        {"$this", "this"},    {"$VB$Local_sum", "sum"}, {"$VB$ResumableLocal_sum$0", "sum"},
        {"<>1__state", "-"},  {"<>3__limit", "-"},      {"CS$<>8__locals0", "-"},
        {"<$>__0", "-"},      {"$locvar0", "-"},        {"", "-"},
    };
    AUTO_ARENA struct arena arena = {0};
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        const char *written = captures_name_as_written(&arena, names[index][0]);
        CU_ASSERT_STRING_EQUAL(written ? written : "-", names[index][1]);
    }
    CU_ASSERT_EQUAL(captures_scope_number("<sum>5__12"), 12);
    CU_ASSERT_EQUAL(captures_scope_number("$VB$ResumableLocal_sum$0"), 1);
    CU_ASSERT_EQUAL(captures_scope_number("<sum>__3"), 0);
}

TEST(closures_and_state_machines_are_known_by_their_last_name)
{
    CU_ASSERT_EQUAL(captures_classify("Shop.Feed.<>c__DisplayClass1_0`1"), GENERATED_CLOSURE);
    CU_ASSERT_EQUAL(captures_classify("Shop.Feed.<>c.<<Sum>b__0_0>d"), GENERATED_STATE_MACHINE);
    CU_ASSERT_EQUAL(captures_classify("Feed.<Shop.IFeed.Read>d__3"), GENERATED_STATE_MACHINE);
    CU_ASSERT_EQUAL(captures_classify("Shop.Feed._Closure$__1-0"), GENERATED_CLOSURE);
    CU_ASSERT_EQUAL(captures_classify("Shop.Feed"), GENERATED_NONE);
    CU_ASSERT_EQUAL(captures_classify("<>f__AnonymousType0`2"), GENERATED_NONE);
}
