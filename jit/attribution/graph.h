// A directed graph over numbered vertices, for the IL and for the machine code alike.
#pragma once

#include <stdbool.h>

#include "jit/base/arena.h"

#define NOWHERE UINT32_MAX

typedef ARRAY(uint32_t) index_array;

struct index_list {
    const uint32_t *items;
    uint32_t count;
};

enum direction {
    FORWARD,
    BACKWARD,
};

struct edge {
    uint32_t ends[2]; // ends[FORWARD] is where it leads
};

struct graph {
    ARRAY(struct edge) edges;
    uint32_t *starts[2];
    uint32_t *neighbours[2];
    uint32_t *visits; // the number of the last search that reached each vertex
    uint32_t search;
    uint32_t *frontier;
    uint32_t frontier_size;
};

void graph_add_edge(struct arena *arena, struct graph *graph, uint32_t from, uint32_t to);

// Comes after the last edge is added and before the calls below.
void graph_finish(struct arena *arena, struct graph *graph, uint32_t vertex_count);

// A rank for each vertex. It falls along every edge, except those that close a cycle.
uint32_t *graph_ranks(struct arena *arena, const struct graph *graph, uint32_t vertex_count);

static inline struct index_list graph_neighbours(const struct graph *graph, uint32_t vertex,
                                                 enum direction direction)
{
    const uint32_t *start = &graph->starts[direction][vertex];
    return (struct index_list){&graph->neighbours[direction][start[0]], start[1] - start[0]};
}

// One search runs at a time. It gives out each vertex that it is offered once.
static inline void graph_begin_search(struct graph *graph)
{
    graph->search++;
    graph->frontier_size = 0;
}

static inline uint32_t graph_take(struct graph *graph)
{
    return graph->frontier_size ? graph->frontier[--graph->frontier_size] : NOWHERE;
}

static inline void graph_offer(struct graph *graph, uint32_t vertex)
{
    if (graph->visits[vertex] == graph->search)
        return;
    graph->visits[vertex] = graph->search;
    graph->frontier[graph->frontier_size++] = vertex;
}

static inline void graph_offer_neighbours(struct graph *graph, uint32_t vertex,
                                          enum direction direction)
{
    struct index_list neighbours = graph_neighbours(graph, vertex, direction);
    for (uint32_t index = neighbours.count; index-- > 0;)
        graph_offer(graph, neighbours.items[index]);
}
