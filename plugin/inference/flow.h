// Control flow between landmarks: the calls that can be told apart both in the IL and in the
// machine code, and the method's entry and exit. However the JIT arranges the rest, a run passes
// the same landmarks in the same order in both.
#pragma once

#include "jit/attribution/graph.h"
#include "jit/base/reader.h"
#include "jit/record/record.h"

enum {
    FLOW_LANDMARK = 1 << 0,
    FLOW_OPAQUE = 1 << 1, // its edges are not all known, as at a switch or around a handler
    FLOW_FIRST_FREE_MARK = 1 << 2,
};

struct flow {
    struct graph graph;
    uint16_t *marks; // of each vertex
    uint32_t count;
};

// Gives `mark` to just the vertices that follow, or precede, those with `from`: as far as the next
// landmark or vertex with `barrier`, which gets it too.
void flow_spread(struct flow *flow, uint16_t from, enum direction direction, uint16_t mark,
                 uint16_t barrier);

// Gives `mark` to just the vertices that have all of `present` and none of `absent`.
void flow_select(struct flow *flow, uint16_t present, uint16_t absent, uint16_t mark);

// Gives `mark` to just these vertices.
void flow_set(struct flow *flow, index_array vertices, uint16_t mark);

// Whether a vertex with `mark` may follow one, with no landmark or `barrier` between them.
bool flow_repeats(struct flow *flow, uint16_t mark, uint16_t scratch, uint16_t barrier);

bool flow_has(const struct flow *flow, uint16_t present, uint16_t absent);

// Whether `inner` is `node`, or is inlined in it.
bool node_is_within(const struct record *record, uint32_t inner, uint32_t node);

// The node that the DWARF gives the instruction to.
uint32_t node_shown_at(const struct record *record, uint32_t offset);

// The IL of a record's whole inline tree.
struct source_flow {
    struct flow flow;
    const struct bytes *bodies; // of each node
    uint32_t *entries;          // each node's first vertex; NOWHERE if it was not inlined after all
};

// Call these two under `arena_guard`.
void source_flow_build(struct arena *arena, const struct record *record, const struct bytes *bodies,
                       struct source_flow *source);

uint32_t source_flow_exit(const struct source_flow *source, uint32_t node);

// NOWHERE if there is no such instruction, or for the second if no landmark stands for its call.
uint32_t source_flow_instruction(const struct source_flow *source, struct place place);
uint32_t source_flow_landmark(const struct source_flow *source, struct place place);

// An instruction's vertex is its offset.
struct machine_flow {
    struct flow flow;
    uint32_t *twins; // each landmark's vertex in the IL
};

void machine_flow_build(struct arena *arena, const struct record *record, struct bytes code,
                        const struct source_flow *source, struct machine_flow *machine);
