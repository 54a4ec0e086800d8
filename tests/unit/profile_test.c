#include <stdio.h>

#include "jit/base/memory.h"
#include "plugin/analysis/profile/report.h"
#include "tests/unit/unit.h"

enum {
    DEPTH_LIMIT = 8
};

// `names` are those of native functions, innermost first, up to a NULL.
static struct error *add(struct profile *profile, uint64_t periods, const char *const *names)
{
    struct logical_frame frames[DEPTH_LIMIT];
    uint32_t count = 0;
    for (; names[count]; count++)
        frames[count] = (struct logical_frame){.physical_index = count};
    return profile_add(profile, &(struct profile_sample){{frames, count}, names, 1, periods, true});
}

#define STACK(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct profile_method *hottest(struct profile *profile, struct arena *arena)
{
    struct ranking ranking;
    ASSERT_OK(ranking_create(profile, arena, &ranking));
    return ranking.methods_by_self.items[0];
}

TEST(a_sample_counts_once_however_often_a_function_is_on_its_stack)
{
    AUTO_PROFILE struct profile profile = {0};
    AUTO_ARENA struct arena arena = {0};
    ASSERT_OK(add(&profile, 4, STACK("even", "odd", "even", "odd", "main")));
    const struct profile_method *even = hottest(&profile, &arena);
    CU_ASSERT_STRING_EQUAL(even->display, "even");
    CU_ASSERT_EQUAL(even->time.self, 4);
    CU_ASSERT_EQUAL(even->time.total, 4);
    CU_ASSERT_EQUAL(ranking_next_caller(even, NULL)->time.total, 4);
}

TEST(callers_come_hottest_first_down_to_one_percent)
{
    AUTO_PROFILE struct profile profile = {0};
    AUTO_ARENA struct arena arena = {0};
    ASSERT_OK(add(&profile, 10, STACK("leaf", "rare")));
    ASSERT_OK(add(&profile, 981, STACK("leaf", "usual")));
    ASSERT_OK(add(&profile, 9, STACK("leaf", "negligible")));
    const struct profile_method *leaf = hottest(&profile, &arena);
    const struct profile_call *first = ranking_next_caller(leaf, NULL);
    const struct profile_call *second = ranking_next_caller(leaf, first);
    CU_ASSERT_STRING_EQUAL(first->caller->display, "usual");
    CU_ASSERT_STRING_EQUAL(second->caller->display, "rare");
    CU_ASSERT_PTR_NULL(ranking_next_caller(leaf, second));
}

TEST(a_symbol_stays_text_in_folded_stacks_and_in_the_graph)
{
    AUTO_PROFILE struct profile profile = {0};
    ASSERT_OK(add(&profile, 2, STACK("a;b\n<c>\xff", "_ZN4shop5priceEi")));
    AUTO_WRITER struct writer text = {0};
    ASSERT_OK(profile_write_folded(&profile, &text));
    CU_ASSERT_STRING_EQUAL(writer_as_string(&text), "shop::price(int);a:b?<c>\xff 2\n");
    writer_clear(&text);
    ASSERT_OK(profile_write_flame_graph(&profile, "größe", &text));
    CU_ASSERT_PTR_NOT_NULL(strstr(writer_as_string(&text), "<title>a;b?&#60;c&#62;?&#10;"));
    CU_ASSERT_PTR_NOT_NULL(strstr(writer_as_string(&text), "gr&#246;&#223;e"));
}

TEST(a_full_tree_keeps_the_time_and_counts_what_it_merged)
{
    enum {
        NAME_COUNT = 730
    }; // whose pairs are more than the tree holds
    static char names[NAME_COUNT][sizeof("f-2147483648")];
    for (int index = 0; index < NAME_COUNT; index++)
        snprintf(names[index], sizeof(names[index]), "f%d", index);
    AUTO_PROFILE struct profile profile = {0};
    struct error *error = NULL;
    for (int pair = 0; pair < NAME_COUNT * NAME_COUNT && !error; pair++)
        error = add(&profile, 1, STACK(names[pair % NAME_COUNT], names[pair / NAME_COUNT]));
    ASSERT_OK(error);
    CU_ASSERT_EQUAL(profile.nodes.count, PROFILE_TABLE_LIMIT);
    CU_ASSERT(profile.merged > 0);
    uint64_t time = profile.root.time.self;
    for (size_t slot = 0; slot < profile.nodes.capacity; slot++) {
        const struct profile_node *node = profile.nodes.entries[slot].pointer;
        time += node ? node->time.self : 0;
    }
    CU_ASSERT_EQUAL(time, NAME_COUNT * NAME_COUNT);
}

TEST(any_allocation_may_fail)
{
    for (uint64_t ordinal = 1; ordinal < 20; ordinal++) {
        AUTO_PROFILE struct profile profile = {0};
        AUTO_WRITER struct writer text = {0};
        memory_fail_at(ordinal);
        struct error *error = add(&profile, 1, STACK("leaf", "main"));
        error = error ?: profile_write_folded(&profile, &text);
        memory_fail_at(0);
        CU_ASSERT(error == &error_no_memory || text.failed || profile.merged ||
                  strcmp(writer_as_string(&text), "main;leaf 1\n") == 0);
    }
}
