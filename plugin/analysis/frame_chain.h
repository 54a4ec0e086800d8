// Work on chains of logical frames. Call these under `arena_guard`.
#pragma once

#include "plugin/analysis/logical_stack.h"

// The chains of which exactly one is true.
struct alternatives {
    ARRAY(struct frame_chain) chains;
    bool is_incomplete; // the true one may be another
};

// As `frame_chain_at`, for a place that may stand for one IL instruction alone.
struct frame_chain frame_chain_of(struct arena *arena, const struct record *record,
                                  struct place place, bool has_exact_offset);

struct frame_chain frame_chain_join(struct arena *arena, struct frame_chain inner,
                                    struct frame_chain outer);

// Adds `chain`, unless it repeats the methods and lines of another, which then stands for both.
void alternatives_add(struct arena *arena, struct alternatives *alternatives,
                      struct frame_chain chain);

// The outer frames that all alternatives share: at least one, and at most `depth_limit`. Where they
// differ, the innermost of these frames is ambiguous, and holds the rest as its candidates.
struct frame_chain alternatives_merge(struct arena *arena, const struct alternatives *alternatives,
                                      uint32_t depth_limit);
