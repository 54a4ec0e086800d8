// Replays a trace into the inline tree and the decisions, each at its true call site. Call these
// under `arena_guard` on the trace's arena.
#pragma once

#include "jit/coreclr/trace_facts.h"

struct inline_history {
    ARRAY(struct inline_node) nodes;
    ARRAY(struct node_evidence) evidence; // one for each node
    ARRAY(struct decision) decisions;
    ARRAY(struct taken_address) pointed_to;
};

// Leaves out the tail calls that the JIT decided after inlining: see tail_decisions.h.
struct error *inline_history_replay(struct naming *naming, struct inline_history *history);

struct place inline_history_place(const struct inline_history *history, uint32_t node,
                                  uint32_t il_offset);

// Adds the decision, and returns it until the next is added.
struct decision *inline_history_decide(struct naming *naming, struct inline_history *history,
                                       const struct trace_verdict *verdict, struct place site);
