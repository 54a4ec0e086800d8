// The JIT merges identical calls on different paths into one, under the mark of either. So a call
// of the IL that no event took is dead code, or else one more reading of an event.
#pragma once

#include "jit/attribution/matching.h"

// Comes after the calls are settled.
void merges_add_candidates(struct matching *matching);

// Whether the JIT could have made the event of both steps, going by where they lie.
bool merges_may_join(struct matching *matching, const struct event *event, uint32_t first,
                     uint32_t second);
