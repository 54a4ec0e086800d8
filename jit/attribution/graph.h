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
    index_array frontier;
};

void graph_add_edge(struct arena *arena, struct graph *graph, uint32_t from, uint32_t to);

// Comes after the last edge is added and before the calls below.
void graph_finish(struct arena *arena, struct graph *graph, uint32_t vertex_count);

static inline struct index_list graph_neighbours(const struct graph *graph, uint32_t vertex,
                                                 enum direction direction)
{
    const uint32_t *start = &graph->starts[direction][vertex];
    return (struct index_list){&graph->neighbours[direction][start[0]], start[1] - start[0]};
}

// One search runs at a time. It gives out each vertex that it is offered once.
void graph_begin_search(struct graph *graph);
void graph_offer(struct arena *arena, struct graph *graph, uint32_t vertex);
void graph_offer_neighbours(struct arena *arena, struct graph *graph, uint32_t vertex,
                            enum direction direction);

static inline uint32_t graph_take(struct graph *graph)
{
    return graph->frontier.count ? graph->frontier.items[--graph->frontier.count] : NOWHERE;
}

static inline bool graph_was_offered(const struct graph *graph, uint32_t vertex)
{
    return graph->visits[vertex] == graph->search;
}
