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

// The order in which a depth-first search leaves the vertices.
uint32_t *graph_ranks(struct arena *arena, const struct graph *graph, uint32_t vertex_count)
{
    uint32_t *ranks = ARENA_NEW(arena, uint32_t, vertex_count);
    uint32_t *edges_taken = ARENA_NEW(arena, uint32_t, vertex_count);
    uint32_t *path = ARENA_NEW(arena, uint32_t, vertex_count);
    uint32_t last_rank = 0;
    for (uint32_t root = 0; root < vertex_count; root++) {
        path[0] = root;
        for (uint32_t depth = !ranks[root]; depth;) {
            uint32_t at = path[depth - 1];
            struct index_list next = graph_neighbours(graph, at, FORWARD);
            if (edges_taken[at] == next.count) {
                ranks[at] = ++last_rank;
                depth--;
                continue;
            }
            uint32_t successor = next.items[edges_taken[at]++];
            if (!ranks[successor] && !edges_taken[successor])
                path[depth++] = successor;
        }
    }
    return ranks;
}
