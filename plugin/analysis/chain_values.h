// Holds chains of logical frames against what is known of the values at their two ends.
#pragma once

#include "plugin/analysis/frame_chain.h"
#include "plugin/inference/value_flow.h"

// The outermost method of a physical frame.
struct frame_values {
    const struct method *method;
    struct known_frame known;
    // From the frame to its callee; without that, only to where it stands.
    struct alternatives ways;
    const struct frame_values *callee;
};

// The call that the chain's innermost frame makes, given its outermost. False if it cannot get
// there.
bool chain_values_leave(struct value_flow *flow, struct frame_chain chain,
                        const struct known_frame *outermost, struct known_call *call);

// Whether `call` can have led straight to `callee`, which may be NULL.
bool chain_values_arrive(struct value_flow *flow, const struct known_call *call,
                         const struct frame_values *callee);

struct chain_ends {
    struct known_arguments of_caller;
    struct known_arguments of_callee;
};

// Whether the chain, whose outermost frame is `caller`, can have led to `callee`, which may be
// NULL. If so, says what the two were then entered with.
bool chain_values_allow(struct value_flow *flow, struct frame_chain chain,
                        const struct frame_values *caller, const struct frame_values *callee,
                        struct chain_ends *ends);
