// The IL of a whole inline tree as one control-flow graph. Its steps are the instructions that can
// leave a trace in machine code, numbered in IL order with each inlinee in place of its call.
#pragma once

#include "jit/attribution/evidence.h"
#include "jit/attribution/graph.h"
#include "jit/attribution/origins.h"

#define ANY_OFFSET INT32_MIN
#define ARRAY_LENGTH_OFFSET 8

enum step_trait {
    STEP_MARKED = 1 << 0,   // a statement starts here, and the code has a mark for it
    STEP_COMPUTES = 1 << 1, // needs instructions of its own
    STEP_CALLS = 1 << 2,    // a call that was not inlined, or not on every path
    STEP_THROWS = 1 << 3,
    STEP_ACCESSES = 1 << 4, // faults if `base` is null
    STEP_STORES = 1 << 5,
    STEP_DIVIDES = 1 << 6,
    STEP_CHECKS_BOUNDS = 1 << 7,
    STEP_CHECKS_OVERFLOW = 1 << 8,
    STEP_USES_HELPER = 1 << 9, // may call into the runtime
    STEP_OPEN = 1 << 10,       // control may also arrive by an exception, or from another tier
    STEP_HAS_COPY = 1 << 11,   // a call that was inlined behind a guard, or after devirtualizing
    STEP_RETURNS = 1 << 12,    // the root's end
    STEP_ENDS_HANDLER = 1 << 13,
    STEP_BRANCHES = 1 << 14,
    STEP_ASSIGNS = 1 << 15, // to a variable
    STEP_CASTS = 1 << 16,
    STEP_HAS_TAIL_PREFIX = 1 << 17,
};

enum handler_kind {
    IN_NO_HANDLER,
    IN_FINALLY,
    IN_CATCH, // or in a filter or a fault block
};

struct step {
    uint32_t node;
    uint32_t il_offset;
    uint32_t statement; // the IL offset at which its node's stack was last empty
    uint32_t traits;
    bool is_in_marked_statement;
    bool may_precede_mark; // its value waits on the stack, so the JIT computes it in a statement
                           // apart
    bool is_dead;          // constants decide the branches before it
    uint8_t handler;       // enum handler_kind, the strictest of those around it
    uint32_t case_count;   // of a switch
    const struct token_fact *fact;
    uint32_t base;         // the value that it accesses or divides by
    int32_t offset;        // from `base`, or ANY_OFFSET
    uint32_t first_access; // the step that would fault first on a null `base`; may be this one
    uint32_t arguments;    // where its `register_prefix` values start in the graph's `arguments`
};

struct il_graph {
    ARRAY(struct step) steps; // step 0 is the entry
    struct graph flow;
    origin_table values;
    index_array arguments;
    uint32_t *exits;      // for each node, the step after its last; NOWHERE if it was not reached
    uint32_t *entries;    // for each node, the step of its call
    uint32_t *mark_steps; // for each mark of the evidence, its step or NOWHERE
};

void il_graph_build(struct arena *arena, const struct evidence *evidence,
                    const struct record *record, struct il_graph *graph);
