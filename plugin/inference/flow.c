#include "plugin/inference/flow.h"

static bool has_marks(uint16_t marks, uint16_t present, uint16_t absent)
{
    return (marks & (present | absent)) == present;
}

void flow_spread(struct flow *flow, uint16_t from, enum direction direction, uint16_t mark,
                 uint16_t barrier)
{
    graph_begin_search(&flow->graph);
    for (uint32_t vertex = 0; vertex < flow->count; vertex++) {
        flow->marks[vertex] &= ~mark;
        if (flow->marks[vertex] & from)
            graph_offer_neighbours(&flow->graph, vertex, direction);
    }
    for (uint32_t vertex; (vertex = graph_take(&flow->graph)) != NOWHERE;) {
        flow->marks[vertex] |= mark;
        if (!(flow->marks[vertex] & (FLOW_LANDMARK | barrier)))
            graph_offer_neighbours(&flow->graph, vertex, direction);
    }
}

void flow_select(struct flow *flow, uint16_t present, uint16_t absent, uint16_t mark)
{
    for (uint32_t vertex = 0; vertex < flow->count; vertex++) {
        uint16_t *marks = &flow->marks[vertex];
        *marks = has_marks(*marks, present, absent) ? *marks | mark : *marks & ~mark;
    }
}

bool flow_has(const struct flow *flow, uint16_t present, uint16_t absent)
{
    for (uint32_t vertex = 0; vertex < flow->count; vertex++) {
        if (has_marks(flow->marks[vertex], present, absent))
            return true;
    }
    return false;
}

void flow_set(struct flow *flow, index_array vertices, uint16_t mark)
{
    for (uint32_t vertex = 0; vertex < flow->count; vertex++)
        flow->marks[vertex] &= ~mark;
    for (uint32_t index = 0; index < vertices.count; index++)
        flow->marks[vertices.items[index]] |= mark;
}

bool flow_repeats(struct flow *flow, uint16_t mark, uint16_t scratch, uint16_t barrier)
{
    flow_spread(flow, mark, FORWARD, scratch, barrier);
    return flow_has(flow, mark | scratch, barrier);
}
