// What must be known of each IL offset before the IL is read from the top. Serves il_graph.c.
#pragma once

#include "jit/attribution/il_graph.h"
#include "jit/metadata/il.h"

// What is known of one IL offset.
struct spot {
    uint32_t step;           // the first that is made for it, plus one
    uint32_t first_copy;     // the first node inlined here
    struct arrival *arrival; // of the forward branches seen so far
    bool is_marked : 1;
    bool is_loop_head : 1;
    bool is_handler : 1;
    bool is_dead : 1;       // as in a step, once it has been read
    uint8_t handler : 2;    // enum handler_kind
    bool has_exception : 1; // on the stack, as a catch block starts
};

struct il_spots {
    struct spot **of_nodes;
    uint32_t *next_copies; // for each node, the next inlined at the same call
    uint32_t node_count;
};

// Notes the marks and the inlined calls of all nodes.
struct il_spots il_spots_create(struct arena *arena, const struct evidence *evidence,
                                const struct record *record);

// NULL outside the node's IL.
struct spot *il_spot_at(const struct il_spots *spots, const struct evidence *evidence,
                        uint32_t node, uint32_t il_offset);

// Decodes a node's IL, and notes its loop heads and handlers.
struct il_instruction *il_spots_survey(struct arena *arena, const struct node_evidence *evidence,
                                       struct spot *spots, uint32_t *count);
