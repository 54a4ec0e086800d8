#include "jit/attribution/faults.h"

#include "jit/attribution/merges.h"
#include "jit/attribution/scope.h"

enum {
    LARGEST_FULL_SEARCH = 2000, // steps in the method

    MOST_UNCLAIMED = 200,
    HANDLE_ARGUMENTS = 3, // a helper takes a type's handle among its first few arguments
};

// What the code does with a pointer, in the terms of a step's `base` and `offset`.
struct access {
    uint32_t base;
    int32_t offset;
};

// Scores are one more than a likeness, so that zero means no match at all.
static unsigned access_score(const struct matching *matching, const void *subject, uint32_t number)
{
    const struct access *access = subject;
    const struct step *step = matching_step(matching, number);
    enum likeness likeness = matching_likeness(matching, access->base, step->base);
    // Most intrinsics take no pointer at all, unless a null check came first.
    if (step->traits & STEP_CALLS && step->first_access == number && likeness > LIKENESS_UNKNOWN)
        likeness = LIKENESS_UNKNOWN;
    // A null check reads offset 0 whatever the field, and a struct's parts lie past its start.
    if (access->offset == step->offset || access->offset == 0 || access->offset == ANY_OFFSET ||
        step->offset == ANY_OFFSET)
        return 1 + likeness;
    bool may_be_folded_check =
        likeness == LIKENESS_SAME || (likeness == LIKENESS_ALIKE && !step->offset);
    return may_be_folded_check ? 1 + LIKENESS_UNKNOWN : 0;
}

static unsigned divisor_score(const struct matching *matching, const void *subject, uint32_t number)
{
    const struct event *event = subject;
    return 1 +
           matching_likeness(matching, event->arguments[0], matching_step(matching, number)->base);
}

static index_array *all_steps(struct matching *matching, uint32_t traits)
{
    matching->scratch.count = 0;
    uint32_t count = matching->il.steps.count;
    for (uint32_t step = 0; count <= LARGEST_FULL_SEARCH && step < count; step++) {
        if (matching_step(matching, step)->traits & traits)
            *ARRAY_PUSH(matching->arena, &matching->scratch) = step;
    }
    return &matching->scratch;
}

// The steps that fit best among those in scope. Code that was hoisted out of a loop lies outside
// its scope, and is believed only if it fits exactly.
static index_array *find_best(struct matching *matching, struct event *event, uint32_t traits,
                              step_score *score, const void *subject)
{
    bool is_scoped = event->marks.count;
    index_array *steps =
        is_scoped ? scope_collect(matching, &event->marks, traits) : all_steps(matching, traits);
    unsigned best = matching_keep_best(matching, steps, score, subject);
    if (best <= 1 + LIKENESS_DIFFERENT && is_scoped && matching->is_optimized && event->can_fault) {
        if (matching_keep_best(matching, all_steps(matching, traits), score, subject) ==
            1 + LIKENESS_SAME)
            return steps;
        matching_keep_best(matching, scope_collect(matching, &event->marks, traits), score,
                           subject);
    }
    if (traits == STEP_ACCESSES)
        event->score = best;
    if (!best)
        steps->count = 0;
    event->is_approximate |=
        best == 1 + LIKENESS_CONFLICT || (best == 1 + LIKENESS_DIFFERENT && matching->is_optimized);
    return steps;
}

// A null pointer faults at its first use, though the JIT leaves the faulting to a later one.
static void blame_first_accesses(const struct matching *matching, index_array *steps)
{
    for (uint32_t index = 0; index < steps->count; index++)
        steps->items[index] = matching_step(matching, steps->items[index])->first_access;
}

// Zero unless exactly one of the steps reads or writes the very field that the event does.
static uint32_t sole_field_access(const struct matching *matching, const struct event *event,
                                  const index_array *steps)
{
    uint32_t sole = 0;
    for (uint32_t index = 0; index < steps->count; index++) {
        const struct step *step = matching_step(matching, steps->items[index]);
        if (step->offset != event->offset || !(step->traits & STEP_COMPUTES))
            continue;
        if (sole)
            return 0;
        sole = steps->items[index];
    }
    return sole;
}

static void narrow(struct matching *matching, struct order *order, struct event *event)
{
    matching_keep_best(matching, &event->candidates, matching_region_score, event);
    order_narrow(order, event, EVERY_PATH);
    if (event->candidates.count > 1 && event->marks.count > 1)
        scope_filter(matching, &event->marks, &event->candidates);
}

static void match_access(struct matching *matching, struct order *order, struct event *event)
{
    struct access access = {event->base, event->offset};
    index_array *steps = find_best(matching, event, STEP_ACCESSES, access_score, &access);
    // Unoptimized code checks each pointer where the IL does, and we lose track of it in between.
    if (event->can_fault && matching->is_optimized) {
        event->accessor = sole_field_access(matching, event, steps);
        blame_first_accesses(matching, steps);
    }
    matching_add_candidates(matching, event, *steps);
    narrow(matching, order, event);
}

static void match_division(struct matching *matching, struct order *order, struct event *event)
{
    if (event->can_fault)
        match_access(matching, order, event);
    index_array accesses = event->candidates;
    event->candidates = (index_array){0};
    matching_add_candidates(matching, event,
                            *find_best(matching, event, STEP_DIVIDES, divisor_score, event));
    narrow(matching, order, event);
    matching_add_candidates(matching, event, accesses);
}

static unsigned bounds_score(const struct matching *matching, const void *subject, uint32_t number)
{
    const struct code_block *block = subject;
    const struct step *step = matching_step(matching, number);
    enum likeness best = LIKENESS_DIFFERENT;
    bool compares_length = false;
    for (int side = 0; side < 2; side++) {
        const struct origin *value = &matching->code.values.items[block->compared[side]];
        if (value->kind != ORIGIN_LOAD || value->number != ARRAY_LENGTH_OFFSET)
            continue;
        enum likeness likeness = matching_likeness(matching, value->parent, step->base);
        compares_length = true;
        if (likeness > best)
            best = likeness;
    }
    return 1 + (compares_length && step->traits & STEP_ACCESSES ? best : LIKENESS_UNKNOWN);
}

static unsigned any_score(const struct matching *matching, const void *subject, uint32_t number)
{
    (void)matching, (void)subject, (void)number;
    return 1 + LIKENESS_UNKNOWN;
}

// A division calls the helper only if constants doom it, and sets no flag.
static uint32_t traits_of_arithmetic(const struct matching *matching,
                                     const struct code_block *source)
{
    const struct code_instruction *last = &matching->code.instructions.items[source->end - 1];
    bool tests_overflow =
        last->machine.operation == MACHINE_BRANCH &&
        (machine_condition(matching->evidence->code, last->offset, &last->machine) & ~IF_NEGATED) ==
            IF_OVERFLOW;
    return STEP_CHECKS_OVERFLOW | (tests_overflow ? 0 : STEP_DIVIDES);
}

// A branch whose two ways both throw has no one place.
static void keep_check(struct matching *matching, struct code_block *source, struct event *branch)
{
    const struct code_instruction *last = &matching->code.instructions.items[branch->instruction];
    if (last->machine.operation != MACHINE_BRANCH && last->machine.operation != MACHINE_JUMP)
        return;
    branch->is_approximate |= source->check != NULL;
    source->check = arena_copy(matching->arena, branch, sizeof(*branch));
}

// Each branch to the block is matched as an event of its own, at the end of its block.
static void match_failed_check(struct matching *matching, struct order *order, struct event *event)
{
    bool is_bounds = event->target.helper == HELPER_FAILED_BOUNDS;
    struct index_list sources = graph_neighbours(&matching->code.flow, event->block, BACKWARD);
    for (uint32_t index = 0; index < sources.count; index++) {
        struct code_block *source = &matching->code.blocks.items[sources.items[index]];
        uint32_t traits = is_bounds ? STEP_CHECKS_BOUNDS : traits_of_arithmetic(matching, source);
        struct event branch = {.kind = EVENT_FAILED_CHECK,
                               .instruction = source->end - 1,
                               .block = sources.items[index],
                               .can_fault = true,
                               .marks = source->marks_at_end};
        matching_add_candidates(
            matching, &branch,
            *find_best(matching, &branch, traits, is_bounds ? bounds_score : any_score, source));
        narrow(matching, order, &branch);
        matching_add_candidates(matching, event, branch.candidates);
        event->is_approximate |= branch.is_approximate || !branch.candidates.count;
        if (sources.count > 1 && branch.candidates.count)
            keep_check(matching, source, &branch);
    }
}

static bool is_shared_throw(const struct matching *matching, const struct event *event)
{
    return event->kind == EVENT_CALL && event->candidates.count > 1 && !event->is_approximate &&
           event->target.method && method_only_reports_failure(event->target.method) &&
           event->instruction == matching->code.blocks.items[event->block].first;
}

// Deals the block's calls out to the branches that lead there. One that is not surely some branch's
// own may have been merged into any.
static void match_shared_throw(struct matching *matching, struct order *order,
                               const struct event *event)
{
    struct index_list sources = graph_neighbours(&matching->code.flow, event->block, BACKWARD);
    struct event *branches = ARENA_NEW(matching->arena, struct event, sources.count + 1);
    for (uint32_t index = 0; index < sources.count; index++) {
        const struct code_block *source = &matching->code.blocks.items[sources.items[index]];
        struct event *branch = &branches[index];
        *branch = (struct event){EVENT_FAILED_CHECK, source->end - 1, sources.items[index]};
        matching_add_candidates(matching, branch, event->candidates);
        scope_filter(matching, &source->marks_at_end, &branch->candidates);
        order_narrow(order, branch, SOME_PATH);
    }
    for (uint32_t at = 0; at < event->candidates.count; at++) {
        uint32_t step = event->candidates.items[at];
        bool is_taken = false;
        for (uint32_t index = 0; index < sources.count; index++)
            is_taken |= branches[index].candidates.count == 1 &&
                        branches[index].candidates.items[0] == step;
        for (uint32_t index = 0; !is_taken && index < sources.count; index++) {
            if (order_allows(order, &branches[index], step, BACKWARD))
                matching_add_candidates(matching, &branches[index], (index_array){&step, 1, 1});
        }
    }
    for (uint32_t index = 0; sources.count > 1 && index < sources.count; index++)
        keep_check(matching, &matching->code.blocks.items[sources.items[index]], &branches[index]);
}

static unsigned helper_score(const struct matching *matching, const void *subject, uint32_t number)
{
    const struct event *event = subject;
    const struct step *step = matching_step(matching, number);
    for (int index = 0; step->fact && index < HANDLE_ARGUMENTS; index++) {
        const struct origin *value = &matching->code.values.items[event->arguments[index]];
        if (value->kind == ORIGIN_CONSTANT && value->number &&
            (uint64_t)value->number == step->fact->type_handle && step->traits & STEP_COMPUTES &&
            !(step->traits & STEP_ACCESSES && step->fact->kind != FACT_TYPE))
            return 1 + LIKENESS_SAME;
    }
    // A write barrier takes the address of the field.
    const struct origin *first = &matching->code.values.items[event->arguments[0]];
    if (step->fact && step->fact->static_address && step->traits & STEP_STORES &&
        first->kind == ORIGIN_CONSTANT && (uint64_t)first->number == step->fact->static_address)
        return 1 + LIKENESS_SAME;
    int64_t offset = 0;
    uint32_t base = origin_base(&matching->code.values, event->arguments[0], &offset);
    if (step->traits & STEP_STORES && step->traits & STEP_ACCESSES && offset == step->offset &&
        matching_likeness(matching, base, step->base) >= LIKENESS_ALIKE)
        return 1 + LIKENESS_ALIKE;
    return 1 + LIKENESS_UNKNOWN;
}

static void match_helper(struct matching *matching, struct order *order, struct event *event)
{
    bool can_fault = event->can_fault;
    event->can_fault = false;
    uint32_t traits = event->target.helper == HELPER_CAST ? STEP_CASTS : STEP_USES_HELPER;
    index_array *steps = find_best(matching, event, traits, helper_score, event);
    if (can_fault && matching->is_optimized && steps->count &&
        helper_score(matching, event, steps->items[0]) == 1 + LIKENESS_ALIKE)
        blame_first_accesses(matching, steps);
    matching_add_candidates(matching, event, *steps);
    narrow(matching, order, event);
    // With no mark to go by, the only helper of a kind may not be the only one in the IL.
    event->is_approximate |= !event->marks.count;
}

struct bound {
    enum direction direction;
    uint32_t step;
};

static unsigned beyond_score(const struct matching *matching, const void *subject, uint32_t step)
{
    const struct bound *bound = subject;
    if (matching_step(matching, step)->traits & STEP_DIVIDES)
        return 1;
    return bound->direction == FORWARD ? step > bound->step : step < bound->step;
}

static bool is_null_check(const struct event *event)
{
    return (event->kind == EVENT_ACCESS || event->kind == EVENT_DIVIDE) && event->can_fault &&
           event->candidates.count && !event->is_approximate;
}

// The JIT keeps exceptions in order, so within a block and a statement, each pointer's first use
// comes after that of the pointer before.
static void narrow_by_neighbours(struct matching *matching, enum direction direction)
{
    uint32_t count = matching->code.events.count;
    const struct event *previous = NULL;
    for (uint32_t index = 0; index < count; index++) {
        struct event *event =
            &matching->code.events.items[direction == FORWARD ? index : count - 1 - index];
        if (!is_null_check(event))
            continue;
        if (previous && previous->block == event->block && event->candidates.count > 1 &&
            previous->marks.steps[0] == event->marks.steps[0]) {
            struct bound bound = {direction, previous->candidates.items[0]};
            for (uint32_t at = 1; at < previous->candidates.count; at++) {
                if ((previous->candidates.items[at] < bound.step) == (direction == FORWARD))
                    bound.step = previous->candidates.items[at];
            }
            matching_keep_best(matching, &event->candidates, beyond_score, &bound);
        }
        previous = event;
    }
}

// How many events surely fault at each step, up to two.
static uint8_t *count_claims(const struct matching *matching)
{
    uint8_t *claims = ARENA_NEW(matching->arena, uint8_t, matching->il.steps.count);
    for (uint32_t number = 0; number < matching->code.events.count; number++) {
        const struct event *event = &matching->code.events.items[number];
        if (event->can_fault && event->candidates.count == 1)
            claims[event->candidates.items[0]] += claims[event->candidates.items[0]] < 2;
    }
    return claims;
}

// The JIT loads a value once for several equal expressions, and may put that load outside their
// scopes. So a use that fits as well and that no event took may be the one that faults: if it comes
// earlier, if another event has taken the one that we found, or if their statements were merged.
static void add_unclaimed_accesses(struct matching *matching, struct order *order)
{
    const uint8_t *claims = count_claims(matching);
    index_array unclaimed = {0};
    for (uint32_t number = 0; number < matching->il.steps.count && unclaimed.count < MOST_UNCLAIMED;
         number++) {
        const struct step *step = matching_step(matching, number);
        if (step->traits & STEP_ACCESSES && !claims[step->first_access] && !step->is_dead)
            *ARRAY_PUSH(matching->arena, &unclaimed) = number;
    }
    for (uint32_t number = 0; unclaimed.count && number < matching->code.events.count; number++) {
        struct event *event = &matching->code.events.items[number];
        uint32_t found = is_null_check(event) ? event->candidates.items[0] : 0;
        for (uint32_t index = 0; found && index < unclaimed.count; index++) {
            uint32_t step = matching_step(matching, unclaimed.items[index])->first_access;
            struct access access = {event->base, event->offset};
            if (event->score &&
                access_score(matching, &access, unclaimed.items[index]) >= event->score &&
                (step < found || claims[found] > 1 ||
                 (step > found && merges_may_join(matching, event, found, step))) &&
                matching_region_score(matching, event, step) &&
                order_allows(order, event, step, BACKWARD) &&
                order_allows(order, event, step, FORWARD))
                matching_add_candidates(matching, event, (index_array){&step, 1, 1});
        }
    }
}

void faults_match(struct matching *matching, struct order *order)
{
    for (uint32_t number = 0; number < matching->code.events.count; number++) {
        struct event *event = &matching->code.events.items[number];
        if (event->kind == EVENT_ACCESS)
            match_access(matching, order, event);
        else if (event->kind == EVENT_DIVIDE)
            match_division(matching, order, event);
        else if (event->kind == EVENT_FAILED_CHECK)
            match_failed_check(matching, order, event);
        else if (event->kind == EVENT_HELPER)
            match_helper(matching, order, event);
        else if (is_shared_throw(matching, event))
            match_shared_throw(matching, order, event);
    }
    narrow_by_neighbours(matching, FORWARD);
    narrow_by_neighbours(matching, BACKWARD);
    if (matching->is_optimized)
        add_unclaimed_accesses(matching, order);
}
