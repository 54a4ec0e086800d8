#include "jit/attribution/order.h"

enum {
    LONGEST_SEARCH = 500, // vertices visited
    MOST_NEIGHBOURS = 48,
    EDGE_OF_METHOD = NOWHERE - 1, // stands for the entry or the return among events
};

// The calls that can come just before or just after something.
struct nearest {
    index_array items;
    bool is_open; // and so can any other
};

struct order {
    struct matching *matching;
    bool *is_certain_call; // for each step: a path through it shows a call in the code
    struct nearest **of_steps[2];
    struct nearest **of_events[2];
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

static const struct nearest *steps_near(struct order *order, uint32_t start,
                                        enum direction direction)
{
    struct nearest **nearest = &order->of_steps[direction][start];
    if (*nearest)
        return *nearest;
    struct matching *matching = order->matching;
    struct graph *flow = &matching->il.flow;
    *nearest = ARENA_NEW(matching->arena, struct nearest, 1);
    graph_begin_search(flow);
    graph_offer_neighbours(matching->arena, flow, start, direction);
    uint32_t visited = 0;
    for (uint32_t at; !(*nearest)->is_open && (at = graph_take(flow)) != NOWHERE;) {
        uint32_t traits = matching_step(matching, at)->traits;
        if (traits & (STEP_CALLS | STEP_THROWS))
            add_nearest(order, *nearest, at);
        else if (at == 0 ? direction == BACKWARD : traits & STEP_RETURNS)
            add_nearest(order, *nearest, EDGE_OF_METHOD);
        if (!order->is_certain_call[at])
            graph_offer_neighbours(matching->arena, flow, at, direction);
        (*nearest)->is_open |= ++visited > LONGEST_SEARCH;
    }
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

// Where a path ends in something unknown, such as a funclet's edge, it gives no neighbour.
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
        bool is_edge = direction == FORWARD ? block->exit == EXIT_RETURN
                                            : at == 0 && matching->record->tier != TIER_OSR;
        if (call != NOWHERE || is_edge)
            add_nearest(order, *nearest, call != NOWHERE ? call : EDGE_OF_METHOD);
        if (call == NOWHERE)
            graph_offer_neighbours(matching->arena, &code->flow, at, direction);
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
        if (item == EDGE_OF_METHOD ? neighbour == EDGE_OF_METHOD : order->matching->tallies[item])
            return true;
    }
    return near->is_open;
}

static void set_tallies(struct matching *matching, uint32_t event, uint32_t value)
{
    if (event == EDGE_OF_METHOD)
        return;
    const index_array *candidates = &matching->code.events.items[event].candidates;
    for (uint32_t index = 0; index < candidates->count; index++)
        matching->tallies[candidates->items[index]] = value;
}

// One step explains every path through the event, unless the JIT merged several.
static void narrow(struct order *order, struct event *event, enum direction direction)
{
    struct matching *matching = order->matching;
    const index_array *neighbours = &events_near(order, event, direction)->items;
    index_array *candidates = &event->candidates;
    uint8_t supporters[MOST_CANDIDATES] = {0};
    uint32_t voters = 0;
    for (uint32_t at = 0; at < neighbours->count; at++) {
        uint32_t neighbour = neighbours->items[at];
        if (neighbour != EDGE_OF_METHOD && matching->code.events.items[neighbour].is_approximate)
            continue;
        set_tallies(matching, neighbour, 1);
        bool has_voted = false;
        for (uint32_t index = 0; index < candidates->count; index++) {
            bool supports = is_joined(order, candidates->items[index], neighbour, direction);
            supporters[index] += supports;
            has_voted |= supports;
        }
        voters += has_voted;
        set_tallies(matching, neighbour, 0);
    }
    uint32_t needed = voters ? 1 : 0;
    for (uint32_t index = 0; index < candidates->count; index++) {
        if (supporters[index] == voters)
            needed = voters;
    }
    uint32_t kept = 0;
    for (uint32_t index = 0; index < candidates->count; index++) {
        if (supporters[index] >= needed)
            candidates->items[kept++] = candidates->items[index];
    }
    candidates->count = kept;
}

bool order_narrow(struct order *order, struct event *event)
{
    uint32_t count_before = event->candidates.count;
    for (int direction = BACKWARD; direction >= FORWARD; direction--) {
        if (event->candidates.count > 1 && !event->is_approximate)
            narrow(order, event, (enum direction)direction);
    }
    return event->candidates.count < count_before;
}
