// Turns one physical frame into logical ones, in the light of what runs above it.
#pragma once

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

// The frames that left by tail calls, then the caller's own. `graph` is needed only when there is a
// callee. Call it under `arena_guard` of the graph's arena.
struct frame_chain call_resolve(struct tail_graph *graph, struct caller caller,
                                struct callee callee);
