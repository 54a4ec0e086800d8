// Matches the code's calls and throws with those of the IL.
#pragma once

#include "jit/attribution/matching.h"

// Gives each call and throw the steps that have its callee, and makes a helper of a call that the
// IL does not name.
void calls_find_candidates(struct matching *matching);

// Drops the candidates that are given other arguments than the code passes.
void calls_compare_arguments(const struct matching *matching, struct event *event);

bool calls_arguments_may_agree(const struct matching *matching, const struct event *event,
                               uint32_t step);
