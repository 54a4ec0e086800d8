// Where a `step` or a `next` can arrive without GDB noticing: it follows no call through the
// runtime's stubs, no exception into its handler, and no loop into its optimized replacement.
#pragma once

#include "plugin/analysis/breakpoints.h"

struct step {
    const uint64_t *addresses; // inside the current instruction of each frame, innermost first
    uint32_t frame_count;
    bool enters_calls;
};

typedef ARRAY(uint64_t) address_list;

struct error *step_destinations(struct target *target, const struct step *step, struct arena *arena,
                                address_list *destinations);
