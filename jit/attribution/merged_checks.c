#include "jit/attribution/merged_checks.h"

#include "jit/attribution/merges.h"
#include "jit/base/search.h"

enum {
    MAY_THROW = STEP_DIVIDES | STEP_CHECKS_BOUNDS | STEP_CHECKS_OVERFLOW | STEP_USES_HELPER,
    MOST_TWINS = 64, // of one step: only the nearest count
};

// Equal for equal instructions. Zero for those that leave no event of this kind.
static uint64_t twin_key(const struct step *step)
{
    if (!(step->traits & MAY_THROW) || step->traits & STEP_CALLS || step->is_dead)
        return 0;
    uint64_t operand = step->fact ? step->fact->type_handle + step->fact->static_address : 0;
    return (operand + (uint32_t)step->offset) * (STEP_HAS_TAIL_PREFIX << 1) +
           (step->traits & ~STEP_MARKED);
}

static bool is_of_this_kind(const struct event *event)
{
    return event->kind == EVENT_DIVIDE || event->kind == EVENT_HELPER ||
           event->kind == EVENT_FAILED_CHECK;
}

static struct map unclaimed_twins(struct matching *matching)
{
    const struct code_graph *code = &matching->code;
    bool *is_claimed = ARENA_NEW(matching->arena, bool, matching->il.steps.count);
    for (uint32_t number = 0; number < code->events.count + code->blocks.count; number++) {
        const struct event *event = number < code->events.count
                                        ? &code->events.items[number]
                                        : code->blocks.items[number - code->events.count].check;
        if (event && is_of_this_kind(event) && event->candidates.count == 1)
            is_claimed[event->candidates.items[0]] = true;
    }
    struct map twins = {.arena = matching->arena};
    for (uint32_t number = 0; number < matching->il.steps.count; number++) {
        uint64_t key = is_claimed[number] ? 0 : twin_key(matching_step(matching, number));
        if (key)
            step_lists_add(&twins, key, number);
    }
    return twins;
}

static bool may_be_twin(struct matching *matching, struct order *order, const struct event *event,
                        uint32_t found, uint32_t twin)
{
    const origin_table *values = &matching->il.values;
    return twin != found &&
           origin_compare(values, matching_step(matching, found)->base, values,
                          matching_step(matching, twin)->base) > LIKENESS_DIFFERENT &&
           matching_region_score(matching, event, twin) &&
           order_allows(order, event, twin, BACKWARD) &&
           order_allows(order, event, twin, FORWARD) &&
           merges_may_join(matching, event, found, twin);
}

static void add_twins(struct matching *matching, struct order *order, const struct map *twins,
                      struct event *event)
{
    if (!event->candidates.count || event->is_approximate)
        return;
    uint32_t found = event->candidates.items[0];
    index_array steps = step_lists_find(twins, twin_key(matching_step(matching, found)));
    uint32_t middle = COUNT_LEADING(at, steps.count, steps.items[at] < found);
    for (uint32_t at = middle > MOST_TWINS / 2 ? middle - MOST_TWINS / 2 : 0;
         at < steps.count && at < middle + MOST_TWINS / 2; at++) {
        if (may_be_twin(matching, order, event, found, steps.items[at]))
            matching_add_candidates(matching, event, (index_array){&steps.items[at], 1, 1});
    }
}

// What counts is the place of each branch, not that of the block which they share.
static void add_twins_of_branches(struct matching *matching, struct order *order,
                                  const struct map *twins, struct event *event)
{
    struct index_list sources = graph_neighbours(&matching->code.flow, event->block, BACKWARD);
    for (uint32_t index = 0; index < sources.count; index++) {
        const struct code_block *source = &matching->code.blocks.items[sources.items[index]];
        struct event sole = {.instruction = source->end - 1, .block = sources.items[index]};
        if (!source->check)
            matching_add_candidates(matching, &sole, event->candidates);
        struct event *branch = source->check ? source->check : &sole;
        add_twins(matching, order, twins, branch);
        matching_add_candidates(matching, event, branch->candidates);
    }
}

void merged_checks_add_candidates(struct matching *matching, struct order *order)
{
    struct map twins = unclaimed_twins(matching);
    for (uint32_t number = 0; twins.count && number < matching->code.events.count; number++) {
        struct event *event = &matching->code.events.items[number];
        if (event->kind == EVENT_FAILED_CHECK)
            add_twins_of_branches(matching, order, &twins, event);
        else if (is_of_this_kind(event))
            add_twins(matching, order, &twins, event);
    }
}
