// A profile's rows, hottest first.
#pragma once

#include "plugin/analysis/profile/profile.h"

// Each item points to a row of the named type.
struct ranked_rows {
    const void **items;
    uint32_t count;
};

struct ranking {
    const struct profile *profile;
    struct ranked_rows methods_by_self; // struct profile_method
    struct ranked_rows methods_by_total;
    struct ranked_rows lines;    // struct profile_line, by self time
    struct ranked_rows refusals; // struct profile_refusal, by self time
};

struct error *ranking_create(const struct profile *profile, struct arena *arena,
                             struct ranking *ranking);

// The next hottest of the callers that account for at least 1% of the method's total time; the
// hottest when `previous` is NULL.
const struct profile_call *ranking_next_caller(const struct profile_method *method,
                                               const struct profile_call *previous);
