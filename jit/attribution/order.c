#include "jit/attribution/order.h"

#include <limits.h>

enum {
    LONGEST_SEARCH = 500, // vertices visited
    MOST_NEIGHBOURS = 48,
    MOST_TRIALS = 32, // for one question
    // These stand among events and steps for the entry or the return of the method, or of a
    // handler.
    EDGE_OF_METHOD = NOWHERE - 1,
    EDGE_OF_HANDLER = NOWHERE - 2,
};

// The calls that can come just before or just after something.
struct nearest {
    index_array items;
    bool is_open; // and so can any other
    bool has_unknown_end;
};

struct order {
    struct matching *matching;
    bool *is_certain_call; // for each step: a path through it shows a call in the code
    uint32_t *landings[2]; // for each step, the first from it on that a search cannot pass over
    struct nearest **of_landings[2];
    struct nearest **of_steps[2];
    struct nearest **of_events[2];
    uint32_t *block_ranks; // once they are needed
    uint32_t trial_count;
};

static bool is_ordered(const struct event *event)
{
    return event->kind == EVENT_CALL || event->kind == EVENT_THROW;
}

struct order *order_create(struct matching *matching)
{
    struct arena *arena = matching->arena;
    struct order *order = ARENA_NEW(arena, struct order, 1);
    order->matching = matching;
    order->is_certain_call = ARENA_NEW(arena, bool, matching->il.steps.count);
    for (int direction = FORWARD; direction <= BACKWARD; direction++) {
        order->of_steps[direction] = ARENA_NEW(arena, struct nearest *, matching->il.steps.count);
        order->of_events[direction] =
            ARENA_NEW(arena, struct nearest *, matching->code.events.count);
    }
    for (uint32_t number = 0; number < matching->code.events.count; number++) {
        const struct event *event = &matching->code.events.items[number];
        for (uint32_t index = 0; is_ordered(event) && index < event->candidates.count; index++) {
            const struct step *step = matching_step(matching, event->candidates.items[index]);
            order->is_certain_call[event->candidates.items[index]] =
                step->traits & STEP_THROWS || !step->fact->may_be_expanded;
        }
    }
    return order;
}

static void add_nearest(const struct order *order, struct nearest *nearest, uint32_t item)
{
    *ARRAY_PUSH(order->matching->arena, &nearest->items) = item;
    nearest->is_open |= nearest->items.count > MOST_NEIGHBOURS;
}

// Most steps lie in straight runs between calls, which a search can cross at once.
static uint32_t *find_landings(const struct matching *matching, enum direction direction)
{
    const uint32_t notable =
        STEP_CALLS | STEP_THROWS | STEP_RETURNS | STEP_OPEN | STEP_ENDS_HANDLER;
    uint32_t count = matching->il.steps.count;
    uint32_t *landings = arena_take(matching->arena, count, sizeof(*landings));
    for (uint32_t done = 0; done < count; done++) {
        uint32_t step = direction == FORWARD ? count - 1 - done : done;
        struct index_list next = graph_neighbours(&matching->il.flow, step, direction);
        bool is_passed = step && next.count == 1 &&
                         !(matching_step(matching, step)->traits & notable) &&
                         (direction == FORWARD ? next.items[0] > step : next.items[0] < step);
        landings[step] = is_passed ? landings[next.items[0]] : step;
    }
    return landings;
}

static void offer_landings(struct order *order, uint32_t step, enum direction direction)
{
    struct graph *flow = &order->matching->il.flow;
    struct index_list next = graph_neighbours(flow, step, direction);
    for (uint32_t index = next.count; index-- > 0;)
        graph_offer(flow, order->landings[direction][next.items[index]]);
}

static struct nearest *search_steps(struct order *order, uint32_t start, enum direction direction)
{
    struct matching *matching = order->matching;
    struct graph *flow = &matching->il.flow;
    if (!order->landings[direction]) {
        order->landings[direction] = find_landings(matching, direction);
        order->of_landings[direction] =
            ARENA_NEW(matching->arena, struct nearest *, matching->il.steps.count);
    }
    // Steps that lead only to one landing have the same neighbours.
    struct index_list next = graph_neighbours(flow, start, direction);
    struct nearest *unshared = NULL;
    struct nearest **nearest =
        next.count == 1 ? &order->of_landings[direction][order->landings[direction][next.items[0]]]
                        : &unshared;
    if (*nearest)
        return *nearest;
    *nearest = ARENA_NEW(matching->arena, struct nearest, 1);
    graph_begin_search(flow);
    offer_landings(order, start, direction);
    uint32_t visited = 0;
    for (uint32_t at; !(*nearest)->is_open && (at = graph_take(flow)) != NOWHERE;) {
        uint32_t traits = matching_step(matching, at)->traits;
        if (traits & (STEP_CALLS | STEP_THROWS))
            add_nearest(order, *nearest, at);
        else if (at == 0 ? direction == BACKWARD : traits & STEP_RETURNS)
            add_nearest(order, *nearest, EDGE_OF_METHOD);
        else if (traits & (direction == BACKWARD ? STEP_OPEN : STEP_ENDS_HANDLER))
            add_nearest(order, *nearest, EDGE_OF_HANDLER);
        if (!order->is_certain_call[at])
            offer_landings(order, at, direction);
        (*nearest)->is_open |= ++visited > LONGEST_SEARCH;
    }
    return *nearest;
}

static const struct nearest *steps_near(struct order *order, uint32_t start,
                                        enum direction direction)
{
    struct nearest **nearest = &order->of_steps[direction][start];
    if (!*nearest)
        *nearest = search_steps(order, start, direction);
    return *nearest;
}

// The first call among the events [first, end) from the side that the search comes from.
static uint32_t first_call(const struct code_graph *code, uint32_t first, uint32_t end,
                           enum direction direction)
{
    for (uint32_t count = 0; count < end - first; count++) {
        uint32_t number = direction == FORWARD ? first + count : end - 1 - count;
        if (is_ordered(&code->events.items[number]))
            return number;
    }
    return NOWHERE;
}

static uint32_t edge_at(const struct matching *matching, uint32_t number, enum direction direction)
{
    const struct code_graph *code = &matching->code;
    const struct code_block *block = &code->blocks.items[number];
    if (direction == FORWARD)
        return !block->returns ? NOWHERE : block->is_in_funclet ? EDGE_OF_HANDLER : EDGE_OF_METHOD;
    if (number == 0)
        return matching->record->tier == TIER_OSR ? NOWHERE : EDGE_OF_METHOD;
    uint32_t offset = code->instructions.items[block->first].offset;
    for (uint32_t region = 1; block->is_in_funclet && region < matching->record->region_count;
         region++) {
        if (matching->record->regions[region].offset == offset)
            return EDGE_OF_HANDLER;
    }
    return NOWHERE;
}

// Where a path ends in something unknown, such as the return from a catch block, it gives nothing.
static const struct nearest *events_near(struct order *order, const struct event *event,
                                         enum direction direction)
{
    struct matching *matching = order->matching;
    struct code_graph *code = &matching->code;
    // A branch to a failed check is not among the code's events, and comes after those of its
    // block.
    uint32_t own_number = code->instructions.items[event->instruction].event;
    uint32_t before =
        own_number == NOWHERE ? code->blocks.items[event->block].end_event : own_number;
    uint32_t after = before + (own_number != NOWHERE);
    struct nearest *uncached = NULL;
    struct nearest **nearest =
        own_number == NOWHERE ? &uncached : &order->of_events[direction][own_number];
    if (*nearest)
        return *nearest;
    *nearest = ARENA_NEW(matching->arena, struct nearest, 1);
    graph_begin_search(&code->flow);
    uint32_t visited = 0;
    for (uint32_t at = event->block; at != NOWHERE && !(*nearest)->is_open;
         at = graph_take(&code->flow)) {
        const struct code_block *block = &code->blocks.items[at];
        bool is_start = !visited++;
        uint32_t call =
            first_call(code, is_start && direction == FORWARD ? after : block->first_event,
                       is_start && direction == BACKWARD ? before : block->end_event, direction);
        uint32_t neighbour = call != NOWHERE ? call : edge_at(matching, at, direction);
        if (neighbour != NOWHERE)
            add_nearest(order, *nearest, neighbour);
        if (call == NOWHERE)
            graph_offer_neighbours(&code->flow, at, direction);
        (*nearest)->has_unknown_end |=
            neighbour == NOWHERE && !graph_neighbours(&code->flow, at, direction).count;
        (*nearest)->is_open |= visited > LONGEST_SEARCH;
    }
    return *nearest;
}

// Whether a path in the IL joins `step` with a candidate of `neighbour`, which `tallies` lists.
static bool is_joined(struct order *order, uint32_t step, uint32_t neighbour,
                      enum direction direction)
{
    const struct nearest *near = steps_near(order, step, direction);
    for (uint32_t index = 0; index < near->items.count; index++) {
        uint32_t item = near->items.items[index];
        if (item >= EDGE_OF_HANDLER ? neighbour == item : order->matching->tallies[item])
            return true;
    }
    return near->is_open;
}

static void set_tallies(struct matching *matching, uint32_t event, uint32_t value)
{
    if (event >= EDGE_OF_HANDLER)
        return;
    const index_array *candidates = &matching->code.events.items[event].candidates;
    for (uint32_t index = 0; index < candidates->count; index++)
        matching->tallies[candidates->items[index]] = value;
}

static bool is_in_doubt(const struct matching *matching, uint32_t neighbour)
{
    return neighbour < EDGE_OF_HANDLER && matching->code.events.items[neighbour].is_approximate;
}

// A call of the IL that is tried as one more reading of an event.
struct trial {
    const struct event *event;
    uint32_t step;
    const struct trial *previous; // which needs this one, in a run of calls that were merged whole
};

static bool allows(struct order *order, const struct trial *trial, enum direction direction,
                   bool is_first_turn);

static bool is_being_tried(const struct trial *trial)
{
    for (const struct trial *earlier = trial->previous; earlier; earlier = earlier->previous) {
        if (earlier->event == trial->event && earlier->step == trial->step)
            return true;
    }
    return false;
}

// Whether a call next to the step that no event took could have been merged into `neighbour`. A run
// of such calls has to start and end on a path that the code has.
static bool has_unmatched_twin(struct order *order, const struct trial *trial, uint32_t neighbour,
                               enum direction direction)
{
    const struct matching *matching = order->matching;
    if (neighbour >= EDGE_OF_HANDLER)
        return false;
    const struct event *event = &matching->code.events.items[neighbour];
    uint64_t key = matching_event_key(matching, event);
    const index_array *near = &steps_near(order, trial->step, direction)->items;
    for (uint32_t index = 0; key && index < near->count; index++) {
        struct trial next = {event, near->items[index], trial};
        if (next.step < EDGE_OF_HANDLER && !order->is_certain_call[next.step] &&
            matching_merge_key(matching_step(matching, next.step)) == key &&
            !is_being_tried(&next) &&
            (++order->trial_count > MOST_TRIALS || allows(order, &next, direction, false)))
            return true;
    }
    return false;
}

// Whether a call that comes before the event does so only on a later turn of a loop. The calls of a
// loop vouch for each other even if all are matched with another copy of that loop.
static bool is_from_last_turn(struct order *order, const struct event *event, uint32_t neighbour)
{
    const struct code_graph *code = &order->matching->code;
    if (neighbour >= EDGE_OF_HANDLER)
        return false;
    const struct event *call = &code->events.items[neighbour];
    if (call->block == event->block)
        return call->instruction >= event->instruction;
    if (!order->block_ranks)
        order->block_ranks = graph_ranks(order->matching->arena, &code->flow, code->blocks.count);
    return order->block_ranks[call->block] < order->block_ranks[event->block];
}

static bool allows(struct order *order, const struct trial *trial, enum direction direction,
                   bool is_first_turn)
{
    const struct event *event = trial->event;
    if (!trial->previous)
        order->trial_count = 0;
    const struct nearest *neighbours = events_near(order, event, direction);
    bool is_allowed = neighbours->is_open || neighbours->has_unknown_end;
    bool has_refusal = false;
    for (uint32_t at = 0; at < neighbours->items.count && !is_allowed; at++) {
        uint32_t neighbour = neighbours->items.items[at];
        if (is_first_turn && neighbours->items.count > 1 &&
            is_from_last_turn(order, event, neighbour))
            continue;
        set_tallies(order->matching, neighbour, 1);
        is_allowed = is_in_doubt(order->matching, neighbour) ||
                     is_joined(order, trial->step, neighbour, direction);
        set_tallies(order->matching, neighbour, 0);
        is_allowed = is_allowed || has_unmatched_twin(order, trial, neighbour, direction);
        has_refusal = !is_allowed;
    }
    return !has_refusal;
}

bool order_allows(struct order *order, const struct event *event, uint32_t step,
                  enum direction direction)
{
    return allows(order, &(struct trial){event, step}, direction, false);
}

bool order_allows_first_turn(struct order *order, const struct event *event, uint32_t step)
{
    return allows(order, &(struct trial){event, step}, BACKWARD, true);
}

static void narrow(struct order *order, struct event *event, enum direction direction,
                   enum order_demand demand)
{
    struct matching *matching = order->matching;
    const index_array *neighbours = &events_near(order, event, direction)->items;
    index_array *candidates = &event->candidates;
    uint8_t supporters[MOST_CANDIDATES] = {0};
    uint32_t voters = 0;
    uint64_t entered = 0; // a bit for each candidate that can be reached on a loop's first turn
    _Static_assert(MOST_CANDIDATES <= sizeof(entered) * CHAR_BIT, "a bit for each");
    for (uint32_t at = 0; at < neighbours->count; at++) {
        uint32_t neighbour = neighbours->items[at];
        if (is_in_doubt(matching, neighbour))
            continue;
        set_tallies(matching, neighbour, 1);
        bool has_voted = false;
        bool is_way_in = direction == BACKWARD && neighbours->count > 1 &&
                         !is_from_last_turn(order, event, neighbour);
        for (uint32_t index = 0; index < candidates->count; index++) {
            bool supports = is_joined(order, candidates->items[index], neighbour, direction);
            supporters[index] += supports;
            has_voted |= supports;
            entered |= (uint64_t)(supports && is_way_in) << index;
        }
        voters += has_voted;
        set_tallies(matching, neighbour, 0);
    }
    uint32_t needed = voters ? 1 : 0;
    for (uint32_t index = 0; index < candidates->count; index++) {
        if (demand == EVERY_PATH && supporters[index] == voters)
            needed = voters;
    }
    uint32_t kept = 0;
    for (uint32_t index = 0; index < candidates->count; index++) {
        if (supporters[index] >= needed && (!entered || entered >> index & 1))
            candidates->items[kept++] = candidates->items[index];
    }
    candidates->count = kept;
}

bool order_narrow(struct order *order, struct event *event, enum order_demand demand)
{
    uint32_t count_before = event->candidates.count;
    for (int direction = BACKWARD; direction >= FORWARD; direction--) {
        if (event->candidates.count > 1 && !event->is_approximate)
            narrow(order, event, (enum direction)direction, demand);
    }
    return event->candidates.count < count_before;
}
