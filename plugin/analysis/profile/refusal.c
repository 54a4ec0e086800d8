#include "plugin/analysis/profile/refusal.h"

#include "plugin/analysis/decisions/verdicts.h"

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
        return (struct refusal){decision->reason, decision->reason_is_derived, decision};
    return (struct refusal){"the JIT gave no reason", true};
}

struct cause_search {
    struct profile *profile;
    struct target *target;
    struct verdicts verdicts;
};

static struct profile_refusal *new_refusal_at(const struct profile *profile, size_t slot)
{
    struct profile_refusal *refusal = profile->refusals.entries[slot].pointer;
    return refusal && refusal->decision ? refusal : NULL;
}

static struct error *search_verdicts(void *context)
{
    struct cause_search *search = context;
    for (size_t slot = 0; slot < search->profile->refusals.capacity; slot++) {
        const struct profile_refusal *refusal = new_refusal_at(search->profile, slot);
        if (refusal)
            verdicts_want(&search->verdicts, refusal->decision);
    }
    return verdicts_search(&search->verdicts, search->target);
}

struct error *refusals_find_causes(struct profile *profile, struct target *target)
{
    AUTO_ARENA struct arena arena = {0};
    struct cause_search search = {profile, target, {.arena = &arena}};
    struct error *error = arena_guard(&arena, search_verdicts, &search);
    for (size_t slot = 0; slot < profile->refusals.capacity; slot++) {
        struct profile_refusal *refusal = new_refusal_at(profile, slot);
        if (!refusal)
            continue;
        const struct verdict *verdict =
            error ? NULL : verdicts_find(&search.verdicts, refusal->decision);
        if (decision_obeys_attribute(refusal->decision))
            refusal->cause = "the NoInlining attribute";
        else if (verdict)
            refusal->cause = arena_copy_string(&profile->arena, verdict->reason);
        refusal->decision = NULL;
    }
    return error;
}
