#include "jit/attribution/merges.h"

#include "jit/attribution/calls.h"
#include "jit/attribution/order.h"
#include "jit/attribution/scope.h"

enum {
    LONGEST_WALK = 200,
    LONGEST_SEARCH = 4000, // steps visited
    MOST_UNMATCHED = 256,  // of one callee
};

// What the events of the body, or those of the funclets, make of one step.
struct claim {
    uint8_t sure_count; // of the events that have no other candidate, up to two
    bool has_code;
};

// The only step next to `step`, or NOWHERE at a fork or an end. From live code, dead code is no
// way.
static uint32_t sole_neighbour(const struct matching *matching, uint32_t step,
                               enum direction direction)
{
    struct index_list neighbours = graph_neighbours(&matching->il.flow, step, direction);
    uint32_t sole = NOWHERE;
    for (uint32_t index = 0; index < neighbours.count; index++) {
        uint32_t neighbour = neighbours.items[index];
        if (matching_step(matching, neighbour)->is_dead > matching_step(matching, step)->is_dead ||
            neighbour == sole)
            continue;
        if (sole != NOWHERE)
            return NOWHERE;
        sole = neighbour;
    }
    return sole;
}

// Stores to variables come and go with the JIT's temporaries, and a folded branch leaves nothing.
static bool is_work(const struct matching *matching, uint32_t number)
{
    const struct step *step = matching_step(matching, number);
    if (step->traits & STEP_BRANCHES)
        return sole_neighbour(matching, number, FORWARD) == NOWHERE;
    return step->traits & (STEP_THROWS | STEP_RETURNS) ||
           (step->traits & STEP_COMPUTES && !(step->traits & STEP_ASSIGNS));
}

// The next step that does some work, or else the last before a fork.
static uint32_t next_work(const struct matching *matching, uint32_t step, enum direction direction)
{
    for (int count = 0; count < LONGEST_WALK; count++) {
        uint32_t next = sole_neighbour(matching, step, direction);
        if (next == NOWHERE)
            break;
        step = next;
        if (is_work(matching, step))
            break;
    }
    return step;
}

// Also a `leave` that has finally blocks to run, and a call that was inlined behind a guard.
static bool is_fork(const struct matching *matching, uint32_t step)
{
    return matching_step(matching, step)->traits & STEP_BRANCHES ||
           graph_neighbours(&matching->il.flow, step, FORWARD).count > 1;
}

// Whether both paths make the same calls until they meet. Other work may have been folded away, and
// so may a branch, which leaves the question open.
static bool paths_meet(const struct matching *matching, uint32_t first, uint32_t second,
                       enum direction direction)
{
    uint32_t ends[2] = {first, second};
    for (int count = 0; count < LONGEST_WALK; count++) {
        bool are_calls[2];
        for (int side = 0; side < 2; side++) {
            uint32_t before;
            do {
                before = ends[side];
                ends[side] = next_work(matching, before, direction);
                are_calls[side] =
                    ends[side] != before && matching_merge_key(matching_step(matching, ends[side]));
            } while (ends[side] != before && !are_calls[side] && ++count < LONGEST_WALK &&
                     !(matching_step(matching, ends[side])->traits & STEP_BRANCHES));
        }
        if (ends[0] == ends[1])
            return true;
        if (!are_calls[0] || !are_calls[1])
            return direction == FORWARD &&
                   (is_fork(matching, ends[0]) || is_fork(matching, ends[1]));
        if (matching_merge_key(matching_step(matching, ends[0])) !=
            matching_merge_key(matching_step(matching, ends[1])))
            return false;
    }
    return true;
}

// Whether one pass through the IL, with no jump back, can run both steps.
static bool can_both_run(struct matching *matching, uint32_t first, uint32_t second)
{
    struct graph *flow = &matching->il.flow;
    uint32_t later = first < second ? second : first;
    graph_begin_search(flow);
    uint32_t earlier = first < second ? first : second;
    bool starts_in_finally = matching_step(matching, earlier)->handler == IN_FINALLY;
    graph_offer(flow, earlier);
    uint32_t budget = LONGEST_SEARCH;
    for (uint32_t at; budget-- && (at = graph_take(flow)) != NOWHERE;) {
        // The end of a finally block leads to the target of every `leave`, not only of ours.
        const struct step *step = matching_step(matching, at);
        if (step->traits & STEP_ENDS_HANDLER && step->handler == IN_FINALLY && !starts_in_finally)
            continue;
        struct index_list successors = graph_neighbours(flow, at, FORWARD);
        for (uint32_t index = 0; index < successors.count; index++) {
            if (successors.items[index] == later)
                return true;
            if (successors.items[index] > at && successors.items[index] < later)
                graph_offer(flow, successors.items[index]);
        }
    }
    return false;
}

// A block that throws may belong to a loop without lying on it.
static bool may_be_in_loop(struct matching *matching, const struct event *event)
{
    struct graph *flow = &matching->code.flow;
    if (!graph_neighbours(flow, event->block, FORWARD).count)
        return !matching->code.blocks.items[event->block].returns;
    graph_begin_search(flow);
    graph_offer_neighbours(flow, event->block, FORWARD);
    uint32_t budget = LONGEST_SEARCH;
    for (uint32_t at; (at = graph_take(flow)) != NOWHERE;) {
        if (at == event->block || !budget--)
            return true;
        graph_offer_neighbours(flow, at, FORWARD);
    }
    return false;
}

// A statement before a loop merges with one that ends each turn, and then runs for both.
static bool may_span_turns(struct matching *matching, const struct event *event, uint32_t first,
                           uint32_t second)
{
    uint32_t earlier = first < second ? first : second;
    uint32_t later = first < second ? second : first;
    if (later - earlier > LONGEST_SEARCH)
        return may_be_in_loop(matching, event);
    for (uint32_t head = earlier + 1; head <= later; head++) {
        struct index_list sources = graph_neighbours(&matching->il.flow, head, BACKWARD);
        for (uint32_t index = 0; index < sources.count; index++) {
            if (sources.items[index] >= later)
                return may_be_in_loop(matching, event);
        }
    }
    return false;
}

bool merges_may_join(struct matching *matching, const struct event *event, uint32_t first,
                     uint32_t second)
{
    bool end_alike = paths_meet(matching, first, second, FORWARD);
    if (!end_alike && !paths_meet(matching, first, second, BACKWARD))
        return false;
    return !can_both_run(matching, first, second) ||
           (end_alike && may_span_turns(matching, event, first, second));
}

static bool never_returns(const struct matching *matching, const struct event *event,
                          const struct step *step)
{
    const struct code_graph *code = &matching->code;
    return step->traits & STEP_THROWS || step->fact->never_returns ||
           (!event->is_tail_jump && event->instruction + 1 < code->instructions.count &&
            code->instructions.items[event->instruction + 1].machine.operation == MACHINE_TRAP);
}

static bool could_be_merged(struct matching *matching, struct order *order,
                            const struct event *event, uint32_t unmatched,
                            const struct claim *claims)
{
    const struct step *step = matching_step(matching, unmatched);
    if (!calls_arguments_may_agree(matching, event, unmatched) ||
        !matching_region_score(matching, event, unmatched) ||
        !order_allows(order, event, unmatched, BACKWARD))
        return false;
    // Calls that never return are merged from anywhere in the method. Others must end their paths
    // alike, or start them alike.
    if (never_returns(matching, event, step))
        return true;
    uint32_t matched = event->candidates.items[0];
    if (!order_allows(order, event, unmatched, FORWARD))
        return false;
    // What looks like a clone of another event's call may instead be this one, short of its mark.
    if (claims[matched].sure_count > 1 && scope_may_hold(matching, &event->marks, unmatched))
        return true;
    return merges_may_join(matching, event, matched, unmatched);
}

// The order of calls overrules a mark, but not so far that the mark's own call is left with no
// code.
static bool is_under_own_mark(const struct matching *matching, const struct event *event,
                              uint32_t unmatched)
{
    if (event->marks.count != 1 || !calls_arguments_may_agree(matching, event, unmatched))
        return false;
    const struct step *mark = matching_step(matching, event->marks.steps[0]);
    const struct step *step = matching_step(matching, unmatched);
    uint32_t node = step->node;
    while (node > mark->node && matching->il.entries[node] != NOWHERE &&
           !step->is_in_marked_statement) {
        step = matching_step(matching, matching->il.entries[node]);
        node = step->node;
    }
    const struct step *found = matching_step(matching, event->candidates.items[0]);
    return node == mark->node && step->statement == mark->statement &&
           (found->node != mark->node || found->statement != mark->statement) &&
           event->candidates.items[0] > unmatched;
}

// A finally block's own funclet does not account for its clone in the body, nor the reverse.
static bool is_in_part(const struct matching *matching, const struct event *event, bool of_funclets)
{
    return matching->code.blocks.items[event->block].is_in_funclet == of_funclets;
}

static const struct claim *count_claims(struct matching *matching, bool of_funclets)
{
    struct claim *claims = ARENA_NEW(matching->arena, struct claim, matching->il.steps.count);
    for (uint32_t number = 0; number < matching->code.events.count; number++) {
        const struct event *event = &matching->code.events.items[number];
        for (uint32_t index = 0;
             is_in_part(matching, event, of_funclets) && index < event->candidates.count; index++) {
            struct claim *claim = &claims[event->candidates.items[index]];
            claim->has_code = true;
            claim->sure_count += event->candidates.count == 1 && claim->sure_count < 2;
        }
    }
    return claims;
}

enum grounds {
    BY_MERGING,
    BY_OWN_MARK, // for a call that merging has left with no code
};

// Returns whether it added any.
static bool add_round(struct matching *matching, bool of_funclets, enum grounds grounds)
{
    struct event *events = matching->code.events.items;
    const struct claim *claims = count_claims(matching, of_funclets);
    struct map unmatched = {.arena = matching->arena};
    for (uint32_t number = 0; number < matching->il.steps.count; number++) {
        const struct step *step = matching_step(matching, number);
        bool belongs = step->handler != (of_funclets ? IN_NO_HANDLER : IN_CATCH) && !step->is_dead;
        bool is_taken = grounds == BY_MERGING ? claims[number].sure_count : claims[number].has_code;
        uint64_t key = belongs && !is_taken ? matching_merge_key(step) : 0;
        if (key)
            step_lists_add(&unmatched, key, number);
    }
    if (!unmatched.count)
        return false;
    struct order *order = grounds == BY_MERGING ? order_create(matching) : NULL;
    index_array *additions = ARENA_NEW(matching->arena, index_array, matching->code.events.count);
    for (uint32_t number = 0; number < matching->code.events.count; number++) {
        struct event *event = &events[number];
        if ((event->kind != EVENT_CALL && event->kind != EVENT_THROW) ||
            !is_in_part(matching, event, of_funclets))
            continue;
        index_array steps = step_lists_find(&unmatched, matching_event_key(matching, event));
        event->is_approximate |= steps.count > MOST_UNMATCHED;
        for (uint32_t index = 0; index < steps.count && !event->is_approximate; index++) {
            if (grounds == BY_MERGING
                    ? could_be_merged(matching, order, event, steps.items[index], claims)
                    : is_under_own_mark(matching, event, steps.items[index]))
                *ARRAY_PUSH(matching->arena, &additions[number]) = steps.items[index];
        }
    }
    bool has_added = false;
    for (uint32_t number = 0; number < matching->code.events.count; number++) {
        uint32_t count = events[number].candidates.count;
        matching_add_candidates(matching, &events[number], additions[number]);
        has_added |= count == 1 && events[number].candidates.count > 1;
    }
    return has_added;
}

// A call that has gained a rival may itself be the one that was merged elsewhere.
void merges_add_candidates(struct matching *matching)
{
    for (int of_funclets = 0; of_funclets <= (matching->record->region_count > 1); of_funclets++) {
        bool has_added = add_round(matching, of_funclets, BY_MERGING);
        has_added |= add_round(matching, of_funclets, BY_OWN_MARK);
        if (has_added)
            add_round(matching, of_funclets, BY_MERGING);
    }
}
