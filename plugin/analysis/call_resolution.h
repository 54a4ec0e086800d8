// Turns one physical frame into logical ones, in the light of what runs above it.
#pragma once

#include "plugin/analysis/chain_values.h"
#include "plugin/analysis/tail_graph.h"

enum callee_kind {
    CALLEE_NONE, // the frame was interrupted, or is a stub that its own caller looks through
    CALLEE_MANAGED,
    CALLEE_NATIVE,
};

// The nearest frame further in that is not a stub.
struct callee {
    enum callee_kind kind;
    const struct record *record; // when managed
    bool is_behind_stub;
};

// A physical frame's code. Both are NULL for native code; `span` also when the record has none.
struct caller {
    const struct record *record;
    const struct span *span;
    enum trap trap;
};

// Each alternative has the frames that left by tail calls, and then the caller's own.
struct explanation {
    struct alternatives alternatives;
    uint32_t sure_depth; // no more outer frames than these can be relied on
    bool is_guess;       // the caller's own frames may be others
};

struct value_guide {
    struct value_flow *flow;
    const struct frame_values *caller;
    const struct frame_values *callee; // may be NULL
};

// Call these under `arena_guard` of `arena` and the graph's. `graph` is needed only when there is a
// callee. With a `guide` there may be no alternative at all.
struct explanation call_explain(struct arena *arena, struct tail_graph *graph, struct caller caller,
                                struct callee callee, const struct value_guide *guide);

// The frames that the alternatives share. Those that are in doubt are marked.
struct frame_chain explanation_frames(struct arena *arena, struct inference *inference,
                                      const struct explanation *explanation);

// Where a frame of managed code may stand, whatever it calls.
struct alternatives call_places(struct arena *arena, struct caller caller);

// The frame of native code, which may have called its callee through others.
struct frame_chain call_resolve_native(struct arena *arena, struct tail_graph *graph,
                                       struct callee callee);
