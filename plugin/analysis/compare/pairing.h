// Pairs the stops of two runs by their logical stacks, so that order and timing do not matter.
#pragma once

#include "plugin/analysis/compare/samples.h"

// How the stack that we rebuilt for the optimized run stands to the unoptimized one.
enum agreement {
    AGREEMENT_UNCHECKED, // only one run stopped here, or the framework led here by different paths
    AGREEMENT_EXACT,
    AGREEMENT_AMBIGUOUS, // the unoptimized stack is among the candidates
    AGREEMENT_DIFFERS,   // the physical frames fit, but not what we rebuilt between them
};

// Either side may be NULL. A sample may be in several pairs, as when two tiers ran one call path.
struct pair {
    const struct sample *unoptimized;
    const struct sample *optimized;
    enum agreement agreement;
};

typedef ARRAY(struct pair) pairs;

// The arena must be under `arena_guard`, here and below.
pairs pair_samples(struct arena *arena, const struct samples *unoptimized,
                   const struct samples *optimized);

// One frame of the true stack, and what the optimized run made of it.
struct fate {
    const struct logical_frame *frame; // the optimized run's account of it, if it has one
    bool is_lost;
    const char *reason;
};

struct fates {
    struct fate *items; // innermost first
    uint32_t count;
};

struct fates pair_fates(struct arena *arena, const struct pair *pair);
