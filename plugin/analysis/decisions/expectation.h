// Checks a statement such as "Price.Clamp is inlined into Cart.Total" against a run.
#pragma once

#include "plugin/target/target.h"

struct expectation {
    const char *callee; // a pattern
    const char *caller; // a pattern, or NULL for any caller
    bool wants_inlined; // at every call; otherwise at none
};

// Sets `failure` to NULL if the expectation is met, or else to what happened instead. It is not met
// if the run gives no evidence either way. Call it under `arena_guard`.
struct error *expectation_check(struct arena *arena, struct target *target,
                                const struct expectation *expectation, const char **failure);
