#include "jit/attribution/graph.h"

void graph_add_edge(struct arena *arena, struct graph *graph, uint32_t from, uint32_t to)
{
    if (from != NOWHERE && to != NOWHERE)
        *ARRAY_PUSH(arena, &graph->edges) = (struct edge){{[FORWARD] = to, [BACKWARD] = from}};
}

void graph_finish(struct arena *arena, struct graph *graph, uint32_t vertex_count)
{
    for (int direction = FORWARD; direction <= BACKWARD; direction++) {
        uint32_t *starts = ARENA_NEW(arena, uint32_t, vertex_count + 1);
        uint32_t *neighbours = ARENA_NEW(arena, uint32_t, graph->edges.count);
        for (uint32_t index = 0; index < graph->edges.count; index++)
            starts[graph->edges.items[index].ends[!direction]]++;
        for (uint32_t vertex = 0; vertex < vertex_count; vertex++)
            starts[vertex + 1] += starts[vertex];
        for (uint32_t index = graph->edges.count; index-- > 0;) {
            const struct edge *edge = &graph->edges.items[index];
            neighbours[--starts[edge->ends[!direction]]] = edge->ends[direction];
        }
        graph->starts[direction] = starts;
        graph->neighbours[direction] = neighbours;
    }
    graph->visits = ARENA_NEW(arena, uint32_t, vertex_count);
    graph->frontier = ARENA_NEW(arena, uint32_t, vertex_count);
}
