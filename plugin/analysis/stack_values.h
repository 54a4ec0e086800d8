// Narrows the ambiguous frames of one stack by the values that its frames hold.
#pragma once

#include "plugin/analysis/call_resolution.h"

// A physical frame of managed code that is no stub.
struct stack_link {
    uint32_t physical_index;
    uint64_t address; // inside the instruction that is being executed
    struct caller caller;
    struct callee callee;
    struct explanation explanation; // which may be replaced
    bool is_narrowed;
};

// `links` is innermost first. Call it under `arena_guard` of both `arena` and the graph's.
void stack_values_narrow(struct arena *arena, struct tail_graph *graph, struct value_flow *flow,
                         const struct frame_reader *reader, struct stack_link *links,
                         uint32_t count);
