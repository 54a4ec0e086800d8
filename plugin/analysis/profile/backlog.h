// Samples that are unwound, and wait to be expanded into logical stacks. That takes a graph of all
// the code's tail calls, which is too dear to build again for each method that the JIT adds.
#pragma once

#include "plugin/analysis/profile/profile.h"
#include "plugin/analysis/unwind/unwinder.h"

// A zeroed one is empty.
struct backlog {
    struct arena arena;
    struct unwound_sample *newest;
    size_t frame_count;
    bool has_collectible_code;
};

void backlog_deinit(struct backlog *backlog);

struct raw_sample {
    struct machine_frame frame;
    struct stack_copy stack;
    uint32_t periods;
};

struct error *backlog_add(struct backlog *backlog, struct target *target, struct unwinder *unwinder,
                          const struct raw_sample *sample);

// Moves every sample into the profile. Call it before `target` forgets code that they are in.
struct error *backlog_flush(struct backlog *backlog, struct target *target,
                            struct inference *inference, struct profile *profile);
