#include "jit/attribution/hoisting.h"

enum {
    LARGEST_SEARCH = 2000, // steps in the method
};

// Both graphs number their vertices in the order of the code, so a loop ends in an edge back.
static bool heads_loop_around(const struct graph *flow, uint32_t head, uint32_t vertex)
{
    struct index_list sources = graph_neighbours(flow, head, BACKWARD);
    for (uint32_t index = 0; index < sources.count; index++) {
        if (sources.items[index] >= vertex)
            return true;
    }
    return false;
}

static uint32_t loop_depth(const struct graph *flow, uint32_t vertex)
{
    uint32_t depth = 0;
    for (uint32_t head = 0; head <= vertex; head++)
        depth += heads_loop_around(flow, head, vertex);
    return depth;
}

bool event_is_hoisted(const struct matching *matching, const struct event *event)
{
    const struct graph *flow = &matching->code.flow;
    struct index_list next = graph_neighbours(flow, event->block, FORWARD);
    return matching->is_optimized && event->kind == EVENT_ACCESS && event->candidates.count == 1 &&
           next.count == 1 && next.items[0] > event->block &&
           heads_loop_around(flow, next.items[0], next.items[0]) &&
           matching->il.steps.count <= LARGEST_SEARCH &&
           loop_depth(&matching->il.flow, event->candidates.items[0]) >
               loop_depth(flow, event->block);
}
