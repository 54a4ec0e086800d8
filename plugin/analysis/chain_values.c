// An unknown argument gets a label. Further on its value may be seen, or a virtual call may show
// its class. A second walk along the chain then starts with that in its place.
#include "plugin/analysis/chain_values.h"

enum {
    MOST_FINDINGS = 32,
    FRAMES_AHEAD = 3, // past the callee, whose values may still contradict a chain
};

struct labels {
    uint64_t next;
    bool are_known; // the second walk
    struct finding {
        uint64_t label;
        struct known_value value;
    } findings[MOST_FINDINGS];
    uint32_t finding_count;
};

// False if two findings about one value disagree.
static bool label_arguments(struct labels *labels, struct known_arguments *arguments)
{
    bool agrees = true;
    for (int index = 0; labels && index < FOLLOWED_ARGUMENT_COUNT; index++) {
        struct known_value *argument = &arguments->items[index];
        uint64_t label = labels->next++;
        if (argument->kind == KNOWN_NOTHING)
            *argument = (struct known_value){KNOWN_BY_ORIGIN, .origin = label};
        for (uint32_t at = 0; labels->are_known && at < labels->finding_count; at++) {
            if (labels->findings[at].label == label)
                agrees &= known_value_confirm(argument, labels->findings[at].value);
        }
    }
    return agrees;
}

static void add_finding(struct labels *labels, struct known_value labelled,
                        struct known_value value)
{
    if (labels && !labels->are_known && labelled.kind == KNOWN_BY_ORIGIN &&
        known_value_is_definite(value) && labels->finding_count < MOST_FINDINGS)
        labels->findings[labels->finding_count++] = (struct finding){labelled.origin, value};
}

// The receiver keeps its label, since more may come to light.
static bool enter(struct value_flow *flow, struct labels *labels, const struct known_call *call,
                  const struct method *method, struct known_arguments *arguments)
{
    struct known_value receiver = call->arguments.items[0];
    if (!value_flow_enter(flow, call, method, arguments))
        return false;
    if (labels && !labels->are_known && call->is_virtual && receiver.kind == KNOWN_BY_ORIGIN &&
        arguments->items[0].kind == KNOWN_OBJECT) {
        add_finding(labels, receiver, arguments->items[0]);
        arguments->items[0] = receiver;
    }
    return true;
}

static void erase_labels(struct known_arguments *arguments)
{
    for (int index = 0; index < FOLLOWED_ARGUMENT_COUNT; index++) {
        if (!known_value_is_definite(arguments->items[index]))
            arguments->items[index] = (struct known_value){0};
    }
}

// False if the IL's call cannot be the one that the machine code made.
static bool take_passed(struct labels *labels, const struct passed_values *passed,
                        struct known_call *call)
{
    struct known_arguments seen = value_flow_passed(call->callee, passed);
    for (int index = 0; index < FOLLOWED_ARGUMENT_COUNT; index++)
        add_finding(labels, call->arguments.items[index], seen.items[index]);
    return known_arguments_confirm(&call->arguments, &seen);
}

static bool walk(struct value_flow *flow, struct frame_chain chain, struct known_frame frame,
                 struct labels *labels, struct known_call *call)
{
    *call = (struct known_call){0};
    uint32_t own_start = chain.count; // the frames before that have left by tail calls
    while (own_start && chain.frames[own_start - 1].kind != FRAME_TAIL)
        own_start--;
    for (uint32_t index = chain.count; index-- > 0;) {
        const struct logical_frame *at = &chain.frames[index];
        if (index + 1 < chain.count) {
            frame.variables.count = 0;
            if (!enter(flow, labels, call, at->method, &frame.arguments))
                return false;
        }
        *call = (struct known_call){0};
        if (at->has_exact_offset &&
            !value_flow_reach(flow, at->method, &frame, at->il_offset, call))
            return false;
        if (!label_arguments(labels, &call->arguments) ||
            (index == own_start && !take_passed(labels, &frame.passed, call)))
            return false;
    }
    return true;
}

bool chain_values_leave(struct value_flow *flow, struct frame_chain chain,
                        const struct known_frame *outermost, struct known_call *call)
{
    return walk(flow, chain, *outermost, NULL, call);
}

static bool can_arrive(struct value_flow *flow, const struct known_call *call,
                       const struct frame_values *callee, int frames_ahead);

static bool can_go_on(struct value_flow *flow, const struct frame_values *frame,
                      struct known_arguments *arguments, int frames_ahead)
{
    if (!known_arguments_confirm(arguments, &frame->known.arguments))
        return false;
    erase_labels(arguments);
    // What the frame has by itself cannot tell one way there from another.
    if (known_arguments_equal(arguments, &frame->known.arguments) || frame->ways.is_incomplete)
        return true;
    struct known_frame known = {*arguments, frame->known.variables, frame->known.passed};
    struct known_call call;
    for (uint32_t index = 0; index < frame->ways.chains.count; index++) {
        if (walk(flow, frame->ways.chains.items[index], known, NULL, &call) &&
            (!frames_ahead || can_arrive(flow, &call, frame->callee, frames_ahead - 1)))
            return true;
    }
    return false;
}

static bool can_arrive(struct value_flow *flow, const struct known_call *call,
                       const struct frame_values *callee, int frames_ahead)
{
    struct known_arguments arguments;
    return !callee || (value_flow_enter(flow, call, callee->method, &arguments) &&
                       can_go_on(flow, callee, &arguments, frames_ahead));
}

bool chain_values_arrive(struct value_flow *flow, const struct known_call *call,
                         const struct frame_values *callee)
{
    return can_arrive(flow, call, callee, FRAMES_AHEAD);
}

static bool walk_between(struct value_flow *flow, struct frame_chain chain,
                         const struct frame_values *caller, const struct frame_values *callee,
                         struct labels *labels, struct chain_ends *ends)
{
    struct known_frame frame = caller->known;
    labels->next = 0;
    if (!label_arguments(labels, &frame.arguments))
        return false;
    *ends = (struct chain_ends){frame.arguments};
    erase_labels(&ends->of_caller);
    struct known_call call;
    return walk(flow, chain, frame, labels, &call) &&
           (!callee || enter(flow, labels, &call, callee->method, &ends->of_callee));
}

bool chain_values_allow(struct value_flow *flow, struct frame_chain chain,
                        const struct frame_values *caller, const struct frame_values *callee,
                        struct chain_ends *ends)
{
    struct labels labels = {0};
    if (!walk_between(flow, chain, caller, callee, &labels, ends))
        return false;
    for (int index = 0; callee && index < FOLLOWED_ARGUMENT_COUNT; index++)
        add_finding(&labels, ends->of_callee.items[index], callee->known.arguments.items[index]);
    labels.are_known = true;
    if (labels.finding_count && !walk_between(flow, chain, caller, callee, &labels, ends))
        return false;
    return !callee || can_go_on(flow, callee, &ends->of_callee, FRAMES_AHEAD);
}
