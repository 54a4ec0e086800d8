#include "plugin/analysis/decisions/reasons.h"
#include "plugin/analysis/decisions/tree.h"

#include "jit/base/memory.h"
#include "tests/unit/unit.h"

static const struct module users_module = {.id = 1};
static const struct module framework_module = {.id = 2, .is_framework = true};
static const struct method users = {.id = 1, .module = &users_module};
static const struct method framework = {.id = 2, .module = &framework_module};

// A framework root inlines a framework method, which inlines a user's, as a guarded call may.
static const struct inline_node nodes[] = {
    {&framework, {NO_NODE}},
    {&framework, {0, 20}},
    {&users, {1, 5}},
};

static struct decision_tree build(struct arena *arena, struct record *record,
                                  const struct decision *decisions, uint32_t count)
{
    *record = (struct record){.nodes = nodes,
                              .node_count = COUNT_OF(nodes),
                              .decisions = decisions,
                              .decision_count = count};
    return decision_tree_build(arena, record);
}

static void assert_rows(struct decision_tree tree, const uint32_t (*rows)[2], uint32_t count)
{
    CU_ASSERT_EQUAL_FATAL(tree.row_count, count);
    for (uint32_t index = 0; index < count; index++) {
        CU_ASSERT_PTR_EQUAL(tree.rows[index].decision, &tree.record->decisions[rows[index][0]]);
        CU_ASSERT_EQUAL(tree.rows[index].depth, rows[index][1]);
    }
}

// In the order of a JIT, which refuses what it can before it inlines anything.
static const struct decision guarded[] = {
    {{0, 30}, &framework, OUTCOME_TAIL_CALL_REFUSED, NO_NODE},
    {{0, 30}, &framework, OUTCOME_REFUSED, NO_NODE},
    {{0, 10}, &framework, OUTCOME_REFUSED, NO_NODE},
    {{1, 5}, &framework, OUTCOME_REFUSED, NO_NODE},
    {{0, 20}, &framework, OUTCOME_INLINED, 1},
    {{1, 5}, &users, OUTCOME_INLINED, 2},
    {{2, 0}, &framework, OUTCOME_REFUSED, NO_NODE},
};

TEST(rows_follow_the_source_and_descend_into_each_inlinee)
{
    AUTO_ARENA struct arena arena = {0};
    struct record record;
    struct decision_tree tree = build(&arena, &record, guarded, COUNT_OF(guarded));
    const uint32_t rows[][2] = {{2, 0}, {4, 0}, {3, 1}, {5, 1}, {6, 2}, {1, 0}, {0, 0}};
    assert_rows(tree, rows, COUNT_OF(rows));
    CU_ASSERT_FALSE(tree.rows[0].site_is_inlined);
    CU_ASSERT_TRUE(tree.rows[2].site_is_inlined);
}

TEST(the_users_calls_keep_the_framework_calls_that_lead_to_them)
{
    AUTO_ARENA struct arena arena = {0};
    struct record record;
    struct decision_tree tree = build(&arena, &record, guarded, COUNT_OF(guarded));
    decision_tree_keep_users(&tree);
    const uint32_t rows[][2] = {{4, 0}, {5, 1}, {6, 2}};
    assert_rows(tree, rows, COUNT_OF(rows));
}

TEST(each_decision_is_listed_once_whatever_its_links_say)
{
    static const struct decision tangled[] = {
        {{0, 1}, &users, OUTCOME_INLINED, 0},
        {{1, 1}, &users, OUTCOME_INLINED, 2},
        {{2, 1}, &users, OUTCOME_INLINED, 1},
        {{NO_NODE, NO_IL_OFFSET}, NULL, OUTCOME_REFUSED, NO_NODE},
    };
    AUTO_ARENA struct arena arena = {0};
    struct record record;
    const uint32_t rows[][2] = {{0, 0}, {3, 0}, {1, 0}, {2, 1}};
    assert_rows(build(&arena, &record, tangled, COUNT_OF(tangled)), rows, COUNT_OF(rows));
}

TEST(a_reason_is_known_only_by_its_whole_text)
{
    CU_ASSERT_EQUAL(reason_find("inline exceeds budget")->kind, REASON_BUDGET);
    CU_ASSERT_PTR_NULL(reason_find("inline exceeds"));
    CU_ASSERT_PTR_NULL(reason_find(""));
}
