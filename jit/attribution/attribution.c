// The passes of attribution, in order. docs/logical-stacks.md explains the method.
#include "jit/attribution/calls.h"
#include "jit/attribution/code_values.h"
#include "jit/attribution/exact_spans.h"
#include "jit/attribution/faults.h"
#include "jit/attribution/irregular_lines.h"
#include "jit/attribution/merged_checks.h"
#include "jit/attribution/merges.h"
#include "jit/attribution/scope.h"
#include "jit/attribution/spans.h"
#include "jit/attribution/switch_cases.h"

enum {
    MOST_ROUNDS = 8,
};

// Each call that is settled may settle its neighbours, so the rounds go back and forth.
static void narrow_by_order(struct matching *matching, struct order *order,
                            enum order_demand demand)
{
    uint32_t count = matching->code.events.count;
    bool changed = true;
    for (int round = 0; changed && round < MOST_ROUNDS; round++) {
        changed = false;
        for (uint32_t index = 0; index < count; index++)
            changed |= order_narrow(
                order, &matching->code.events.items[round % 2 ? count - 1 - index : index], demand);
    }
}

static unsigned is_live(const struct matching *matching, const void *subject, uint32_t step)
{
    (void)subject;
    return !matching_step(matching, step)->is_dead;
}

static void narrow_by_scope(struct matching *matching, struct order *order,
                            enum order_demand demand)
{
    for (uint32_t index = 0; index < matching->code.events.count; index++) {
        struct event *event = &matching->code.events.items[index];
        if (event->candidates.count > 1)
            scope_filter(matching, &event->marks, &event->candidates);
    }
    narrow_by_order(matching, order, demand);
}

// The surer evidence goes first, and the guess that no calls were merged goes last.
static struct order *match_calls(struct matching *matching)
{
    struct event *events = matching->code.events.items;
    calls_find_candidates(matching);
    struct order *order = order_create(matching);
    narrow_by_order(matching, order, SOME_PATH);
    if (!matching->doubts_marks)
        narrow_by_scope(matching, order, SOME_PATH);
    for (uint32_t index = 0; index < matching->code.events.count; index++) {
        if (events[index].candidates.count > 1)
            calls_compare_arguments(matching, &events[index]);
    }
    narrow_by_order(matching, order, EVERY_PATH);
    if (matching->doubts_marks)
        narrow_by_scope(matching, order, EVERY_PATH);
    if (scope_send_steps_home(matching))
        narrow_by_order(matching, order, EVERY_PATH);
    if (matching->is_optimized)
        merges_add_candidates(matching);
    for (uint32_t index = 0; index < matching->code.events.count; index++)
        matching_keep_best(matching, &events[index].candidates, is_live, NULL);
    return order;
}

static bool is_out_of_order(struct order *order, const struct event *event)
{
    for (uint32_t index = 0; index < event->candidates.count; index++) {
        uint32_t step = event->candidates.items[index];
        if (order_allows_first_turn(order, event, step) &&
            order_allows(order, event, step, FORWARD))
            return false;
    }
    return true;
}

// A run of equal calls that is matched one place off shows a contradiction only at its end.
static void doubt_equal_calls(struct matching *matching, uint32_t start, int stride)
{
    struct event *events = matching->code.events.items;
    for (uint32_t at = start + (uint32_t)stride; at < matching->code.events.count;
         at += (uint32_t)stride) {
        if (events[at].kind != EVENT_CALL)
            continue;
        if (events[at].is_approximate || !events[at].had_rivals ||
            matching_event_key(matching, &events[at]) !=
                matching_event_key(matching, &events[start]))
            return;
        events[at].is_approximate = true;
    }
}

// A choice among rivals that fits none of the paths through it was made on false evidence. Returns
// whether there was one.
static bool doubt_contradictions(struct matching *matching)
{
    struct order *order = order_create(matching);
    index_array doubted = {0};
    for (uint32_t index = 0; matching->is_optimized && index < matching->code.events.count;
         index++) {
        const struct event *event = &matching->code.events.items[index];
        if (event->had_rivals && is_out_of_order(order, event))
            *ARRAY_PUSH(matching->arena, &doubted) = index;
    }
    for (uint32_t index = 0; index < doubted.count; index++)
        matching->code.events.items[doubted.items[index]].is_approximate = true;
    for (uint32_t index = 0; index < doubted.count; index++) {
        if (matching->code.events.items[doubted.items[index]].kind == EVENT_CALL) {
            doubt_equal_calls(matching, doubted.items[index], -1);
            doubt_equal_calls(matching, doubted.items[index], 1);
        }
    }
    return doubted.count;
}

// The JIT may put an argument's call after a mark from within the inlinee that takes it. Where
// marks mislead so, the order of calls may fit without them.
static struct order *match_calls_with_or_without_marks(struct matching *matching)
{
    struct code_graph *code = &matching->code;
    size_t size = code->events.count * sizeof(*code->events.items);
    struct order *order = match_calls(matching);
    if (!doubt_contradictions(matching))
        return order;
    struct event *first_try = code->events.items;
    code->events.items = arena_copy(matching->arena, first_try, size);
    for (uint32_t index = 0; index < code->events.count; index++) {
        struct event *event = &code->events.items[index];
        if (event->candidates.count) {
            event->candidates = (index_array){0};
            event->is_approximate = false;
        }
    }
    matching->doubts_marks = true;
    struct order *second_order = match_calls(matching);
    if (!doubt_contradictions(matching))
        return second_order;
    code->events.items = first_try;
    return order;
}

static void match(struct matching *matching)
{
    const struct evidence *evidence = matching->evidence;
    il_graph_build(matching->arena, evidence, matching->record, &matching->il);
    matching->scopes = ARENA_NEW(matching->arena, struct scope *, matching->il.steps.count);
    matching->tallies = ARENA_NEW(matching->arena, uint32_t, matching->il.steps.count);
    code_values_trace(matching->arena, &matching->code,
                      matching->record->tier == TIER_OSR ? 0 : evidence->root_register_prefix);
    scope_spread_marks(matching);
    if (matching->is_optimized)
        switch_cases_find(matching);
    struct order *order = match_calls_with_or_without_marks(matching);
    faults_match(matching, order);
    if (matching->is_optimized)
        merged_checks_add_candidates(matching, order);
}

void attribute_code(struct arena *arena, const struct evidence *evidence, struct record *record)
{
    struct matching matching = {.arena = arena,
                                .evidence = evidence,
                                .record = record,
                                .is_optimized = record->tier >= TIER_OPTIMIZED};
    struct span_list list = {.arena = arena, .evidence = evidence, .record = record};
    if (evidence->marks_are_exact) {
        spans_from_exact_marks(&list);
    } else {
        code_graph_build(arena, evidence, record, &matching.code);
        match(&matching);
        spans_from_matching(&matching, &list);
        if (matching.is_optimized)
            irregular_lines_flag(&list);
    }
    record->spans = list.spans.items;
    record->span_count = list.spans.count;
}
