// The recorded tail calls of all compiled code, as a graph of method definitions. Call these under
// `arena_guard` of the graph's arena.
#pragma once

#include "jit/base/map.h"
#include "jit/record/decode.h"
#include "plugin/analysis/frame_chain.h"
#include "plugin/inference/inference.h"

// What a call names.
struct call_target {
    enum dispatch dispatch;
    const struct method *callee;
    const uint8_t *passed; // as in a reading; NULL when unknown
};

struct tail_edge {
    struct tail_node *from;
    struct call_target target;
    const struct record *record;
    struct place place;
    bool is_loop;                          // stays in its record's code
    bool has_exact_offset;                 // as in a reading
    bool is_approximate;                   // its place and target are guesses
    uint8_t passed[PASSED_ARGUMENT_COUNT]; // the target's, near at hand for a search
    struct tail_edge *next_from_node;
};

typedef ARRAY(const struct tail_edge *) tail_edges;

// A method that has made a tail call in some compiled version.
struct tail_node {
    const struct method *method;
    struct tail_edge *edges;
    struct tail_node *next_namesake;
    const struct ancestry *class_of_this; // once `knows_class`
    bool knows_class;
};

// Zero it, and then call `tail_graph_init`.
struct tail_graph {
    struct arena *arena;
    struct map nodes; // by definition
    struct map nodes_by_name;
    struct map shapes; // by the address of the method
    // `tail_edges` by the callee's definition, or its name for a virtual call; all others under
    // UNNAMED_TARGET.
    struct map edges_by_target;
    struct map pointed_to; // the definitions whose address has been taken -> the delegate's type
    struct map wrapping_types; // of the delegates that have been made from other delegates
    struct map virtual_types;  // of those that have been made from virtual methods
    struct map opaque;         // the definitions with code whose tail calls are unknown
    struct inference *inference;
    bool has_unrecorded_pointers; // reflection has made a delegate, or the user has unwatched code
    bool has_unwatched_code;      // precompiled, or compiled before a late attach
    bool is_hurried;              // searches give up sooner
};

#define UNNAMED_TARGET 1

void tail_graph_init(struct tail_graph *graph, struct arena *arena, struct inference *inference);
void tail_graph_add(struct tail_graph *graph, const struct record *record);
void tail_graph_add_opaque(struct tail_graph *graph, const struct method *method);

struct tail_node *tail_graph_node(const struct tail_graph *graph, const struct method *method);
struct tail_node *tail_graph_namesakes(struct tail_graph *graph, const struct method *method);
bool tail_graph_is_opaque(const struct tail_graph *graph, const struct method *method);

// Whether code is known to have made a pointer to `method` that a call of `invoke` could use.
// `invoke` is a delegate's method, or NULL for any call through a pointer.
bool tail_graph_is_pointed_to(struct tail_graph *graph, const struct method *method,
                              const struct method *invoke);

// Whether a call of `invoke` in `caller` can reach `method` only through one of those. Each piece
// of code must have been noted.
void tail_graph_note_code(struct tail_graph *graph, const struct code *code);
bool tail_graph_knows_pointers_to(struct tail_graph *graph, const struct method *method,
                                  const struct method *invoke, const struct method *caller);

// What searches ask of a method again and again.
struct method_shape {
    uint64_t name_key;
    uint64_t type_key;
    int parameter_count;
    const struct lineage *lineage;
};

const struct method_shape *tail_graph_shape(struct tail_graph *graph, const struct method *method);

// The same for a virtual method and its overrides, explicit ones included.
uint64_t method_name_key(const struct method *method);
