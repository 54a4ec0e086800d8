// Where a `step` or a `next` can arrive without GDB noticing: it follows no call through the
// runtime's stubs, no exception into its handler, and no loop into its optimized replacement.
#pragma once

#include "plugin/analysis/breakpoints.h"

struct step {
    const uint64_t *addresses; // inside the current instruction of each frame, innermost first
    uint32_t frame_count;
    bool enters_calls;
    bool has_thrown; // so any frame may resume anywhere
};

struct destinations {
    ARRAY(uint64_t) addresses;
    bool is_in_handler; // the step starts in a block that returns to the runtime
};

struct error *step_destinations(struct target *target, const struct step *step, struct arena *arena,
                                struct destinations *destinations);
