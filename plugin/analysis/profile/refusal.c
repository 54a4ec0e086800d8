#include "plugin/analysis/profile/refusal.h"

// Prefers the decision at the frame's own call site to another on the same two methods. One that
// names another method will do only for a call that may have reached the callee through it.
static const struct decision *find_decision(const struct logical_frame *caller,
                                            const struct method *callee)
{
    const struct record *record = caller->record;
    const struct decision *best = NULL;
    for (uint32_t index = 0; index < record->decision_count; index++) {
        const struct decision *decision = &record->decisions[index];
        if (decision->outcome != OUTCOME_REFUSED || decision->site.node == NO_NODE ||
            record->nodes[decision->site.node].method->id != caller->method->id)
            continue;
        bool is_here = decision->site.il_offset == caller->il_offset;
        bool is_callee = decision->callee && method_same_definition(decision->callee, callee);
        bool is_dispatched = !decision->callee ||
                             decision->callee->flags & (METHOD_VIRTUAL | METHOD_DELEGATE_INVOKE);
        if (is_here && (is_callee || is_dispatched))
            return decision;
        if (is_callee && !best)
            best = decision;
    }
    return best;
}

struct refusal refusal_find(const struct logical_frame *caller, const struct method *callee)
{
    switch (caller->record->tier) {
    case TIER_UNOPTIMIZED:
    case TIER_QUICK:
    case TIER_INSTRUMENTED:
        return (struct refusal){"the caller ran unoptimized", true};
    case TIER_PRECOMPILED:
        return (struct refusal){"the caller ran precompiled", true};
    default:
        break;
    }
    const struct decision *decision = find_decision(caller, callee);
    if (decision && decision->reason[0])
        return (struct refusal){decision->reason, decision->reason_is_derived};
    return (struct refusal){"the JIT gave no reason", true};
}
