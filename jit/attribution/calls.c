#include "jit/attribution/calls.h"

#include <sys/param.h>

#include "jit/attribution/scope.h"
#include "jit/base/search.h"

enum {
    FEW_CANDIDATES = 16, // more than these are cut down by their marks before anything else
};

// The IL's calls, listed by what the code can tell of them.
struct call_index {
    struct map by_callee;
    struct map by_cell;
    struct map by_displacement;
    index_array unlabelled; // calls through a pointer that has no fixed place
    index_array delegates;
    index_array throws;
    index_array prefixed; // by `tail.`
};

static void index_call(struct arena *arena, struct call_index *index, const struct token_fact *fact,
                       uint32_t step)
{
    if (fact->callee)
        step_lists_add(&index->by_callee, method_definition_key(fact->callee), step);
    for (uint32_t target = 0; target < fact->devirtualized_count; target++) {
        if (fact->devirtualized[target])
            step_lists_add(&index->by_callee, method_definition_key(fact->devirtualized[target]),
                           step);
    }
    if (fact->dispatch == DISPATCH_INDIRECT && fact->callee)
        *ARRAY_PUSH(arena, &index->delegates) = step;
    if (fact->dispatch_cell)
        step_lists_add(&index->by_cell, fact->dispatch_cell, step);
    else if (fact->table_displacement >= 0)
        step_lists_add(&index->by_displacement, (uint64_t)fact->table_displacement + 1, step);
    else if (fact->dispatch != DISPATCH_DIRECT || fact->target_is_looked_up ||
             (fact->callee && fact->callee->flags & METHOD_NATIVE))
        *ARRAY_PUSH(arena, &index->unlabelled) = step;
}

static struct call_index index_calls(const struct matching *matching)
{
    struct map empty = {.arena = matching->arena};
    struct call_index index = {empty, empty, empty};
    for (uint32_t number = 0; number < matching->il.steps.count; number++) {
        const struct step *step = matching_step(matching, number);
        if (step->traits & STEP_CALLS)
            index_call(matching->arena, &index, step->fact, number);
        else if (step->traits & STEP_THROWS)
            *ARRAY_PUSH(matching->arena, &index.throws) = number;
        if (step->traits & STEP_HAS_TAIL_PREFIX)
            *ARRAY_PUSH(matching->arena, &index.prefixed) = number;
    }
    return index;
}

static uint32_t place_among(index_array sorted, uint32_t step)
{
    return COUNT_LEADING(at, sorted.count, sorted.items[at] < step);
}

static bool is_listed(index_array sorted, uint32_t step)
{
    uint32_t place = place_among(sorted, step);
    return place < sorted.count && sorted.items[place] == step;
}

// As many as an event can have, from a list that has more.
static index_array steps_around(index_array sorted, uint32_t step)
{
    uint32_t first = MAX(place_among(sorted, step), MOST_CANDIDATES / 2) - MOST_CANDIDATES / 2;
    return (index_array){sorted.items + MIN(first, sorted.count - MOST_CANDIDATES),
                         MOST_CANDIDATES};
}

static void offer(struct matching *matching, struct event *event, index_array steps)
{
    event->had_rivals |= steps.count > 1;
    if (steps.count > (matching->doubts_marks ? MOST_CANDIDATES : FEW_CANDIDATES)) {
        index_array *near = scope_collect(matching, &event->marks, STEP_CALLS | STEP_THROWS);
        uint32_t kept = 0;
        for (uint32_t index = 0; index < near->count; index++) {
            if (is_listed(steps, near->items[index]))
                near->items[kept++] = near->items[index];
        }
        near->count = kept;
        if (kept)
            steps = matching->doubts_marks ? steps_around(steps, near->items[0]) : *near;
    }
    matching_add_candidates(matching, event, steps);
}

static void offer_indirect(struct matching *matching, const struct call_index *index,
                           struct event *event)
{
    offer(matching, event, step_lists_find(&index->by_cell, event->dispatch_cell));
    if (event->candidates.count)
        return;
    const struct machine_instruction *machine =
        &matching->code.instructions.items[event->instruction].machine;
    bool is_table_call = machine->kinds[0] == OPERAND_MEMORY && machine->base != R11;
    if (event->offset >= 0 && machine->base != R11)
        offer(matching, event,
              step_lists_find(&index->by_displacement, (uint64_t)event->offset + 1));
    if (!is_table_call || !event->candidates.count)
        offer(matching, event, index->unlabelled);
    // A delegate that lives in the frame has its target in a variable.
    if (event->offset == ANY_OFFSET || code_addresses_frame(&matching->code, machine))
        offer(matching, event, index->delegates);
}

// A `tail.` call whose callee the code names has become a jump, or an ordinary call.
static void keep_dispatched(struct matching *matching, index_array *prefixed)
{
    struct map named = {.arena = matching->arena};
    for (uint32_t number = 0; number < matching->code.events.count; number++) {
        const struct method *callee = matching->code.events.items[number].target.method;
        if (callee)
            map_insert(&named, callee->id);
    }
    uint32_t kept = 0;
    for (uint32_t index = 0; index < prefixed->count; index++) {
        const struct token_fact *fact = matching_step(matching, prefixed->items[index])->fact;
        if (fact->dispatch != DISPATCH_DIRECT || !fact->callee ||
            !map_find(&named, fact->callee->id))
            prefixed->items[kept++] = prefixed->items[index];
    }
    prefixed->count = kept;
}

void calls_find_candidates(struct matching *matching)
{
    struct call_index index = index_calls(matching);
    if (index.prefixed.count)
        keep_dispatched(matching, &index.prefixed);
    for (uint32_t number = 0; number < matching->code.events.count; number++) {
        struct event *event = &matching->code.events.items[number];
        if (event->kind == EVENT_THROW)
            offer(matching, event, index.throws);
        else if (event->kind != EVENT_CALL)
            continue;
        else if (event->target.helper == HELPER_TAIL_DISPATCHER)
            offer(matching, event, index.prefixed);
        else if (event->is_indirect)
            offer_indirect(matching, &index, event);
        else
            offer(matching, event,
                  step_lists_find(&index.by_callee, method_definition_key(event->target.method)));
        matching_keep_best(matching, &event->candidates, matching_region_score, event);
        if (!event->candidates.count) {
            event->kind = EVENT_HELPER;
            event->is_approximate =
                event->is_indirect || event->target.helper == HELPER_TAIL_DISPATCHER;
        }
    }
}

// Where the IL reads memory, the JIT may use the value that it knows was stored there.
static bool may_be_forwarded(const struct matching *matching, uint32_t in_code, uint32_t in_il)
{
    int64_t addend = 0;
    enum origin_kind kind =
        matching->il.values.items[origin_base(&matching->il.values, in_il, &addend)].kind;
    return (kind == ORIGIN_LOAD || kind == ORIGIN_STATIC || kind == ORIGIN_ELEMENT) &&
           matching->code.values.items[in_code].kind != kind;
}

struct argument_likeness {
    enum likeness worst;
    enum likeness best;
};

static struct argument_likeness compare_arguments(const struct matching *matching,
                                                  const struct event *event, uint32_t number)
{
    const struct step *step = matching_step(matching, number);
    struct argument_likeness likeness = {LIKENESS_SAME, LIKENESS_UNKNOWN};
    if (!(step->traits & STEP_CALLS) || event->target.helper == HELPER_TAIL_DISPATCHER)
        return likeness;
    // A delegate or a box gives way to what it holds, and a hidden argument may follow that.
    uint32_t count = step->fact->register_prefix;
    if (step->fact->dispatch != DISPATCH_DIRECT && !event->is_indirect)
        count = 0;
    for (uint32_t index = step->fact->dispatch == DISPATCH_INDIRECT; index < count; index++) {
        uint32_t in_il = matching->il.arguments.items[step->arguments + index];
        enum likeness one = matching_likeness(matching, event->arguments[index], in_il);
        if (one == LIKENESS_DIFFERENT && may_be_forwarded(matching, event->arguments[index], in_il))
            one = LIKENESS_UNKNOWN;
        if (one < likeness.worst)
            likeness.worst = one;
        if (one > likeness.best)
            likeness.best = one;
    }
    return likeness;
}

static unsigned conflict_score(const struct matching *matching, const void *event, uint32_t step)
{
    return compare_arguments(matching, event, step).worst > LIKENESS_CONFLICT;
}

static unsigned difference_score(const struct matching *matching, const void *event, uint32_t step)
{
    return compare_arguments(matching, event, step).worst > LIKENESS_DIFFERENT;
}

void calls_compare_arguments(const struct matching *matching, struct event *event)
{
    matching_keep_best(matching, &event->candidates, conflict_score, event);
    // Values that merely look different count only against a candidate that fits.
    for (uint32_t index = 0; index < event->candidates.count; index++) {
        struct argument_likeness likeness =
            compare_arguments(matching, event, event->candidates.items[index]);
        if (likeness.worst >= LIKENESS_ALIKE && likeness.best == LIKENESS_SAME) {
            matching_keep_best(matching, &event->candidates, difference_score, event);
            return;
        }
    }
}

bool calls_arguments_may_agree(const struct matching *matching, const struct event *event,
                               uint32_t step)
{
    return difference_score(matching, event, step);
}
