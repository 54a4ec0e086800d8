// Why a call that a sample passed through was a call at all.
#pragma once

#include "plugin/analysis/profile/profile.h"

struct refusal {
    const char *reason;
    bool is_derived;                 // the words are ours, not the JIT's
    const struct decision *decision; // may be NULL
};

// `caller` must have a record.
struct refusal refusal_find(const struct logical_frame *caller, const struct method *callee);

// Completes the profile's new refusals. Call it before `target` is refreshed.
struct error *refusals_find_causes(struct profile *profile, struct target *target);
