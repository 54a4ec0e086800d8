// Matches the code's calls and throws with those of the IL.
#pragma once

#include "jit/attribution/matching.h"

// Gives each call and throw the steps that have its callee, and makes a helper of a call that the
// IL does not name.
void calls_find_candidates(struct matching *matching);

// Drops the candidates that are given other arguments than the code passes.
void calls_compare_arguments(const struct matching *matching, struct event *event);

// The JIT merges identical calls on different paths into one, under the mark of either. So a call
// of the IL that no event took joins each event that it could have been merged into.
void calls_add_merged(struct matching *matching);
