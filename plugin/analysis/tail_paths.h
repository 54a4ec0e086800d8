// Finds the ways from a call to the code that is really running above it.
#pragma once

#include "plugin/analysis/chain_values.h"
#include "plugin/analysis/tail_graph.h"

// What a call through a delegate or a pointer is taken to reach.
enum pointer_reach {
    REACHES_NOTHING,
    REACHES_POINTED_TO,
    REACHES_ANYTHING,
};

struct tail_query {
    struct call_target site;
    const struct record *goal; // NULL for native code
    bool goal_is_import;       // native code behind a marshalling stub, so not the JIT or a helper
    enum pointer_reach site_reach;
    enum pointer_reach jump_reach;
    const struct method *caller; // whose code holds the site; may be NULL

    // Values rule out paths, and tell the turns of a cycle apart. All are zero without them.
    struct value_flow *flow;
    struct known_call call;
    const struct frame_values *goal_values; // may be NULL
};

// The chains of frames that may have left the stack between the two; the empty chain says that
// the call may have gone straight there. Call it under `arena_guard` of `arena` and the graph's.
struct alternatives tail_paths_find(struct arena *arena, struct tail_graph *graph,
                                    const struct tail_query *query);
