// Calls that leave no trace in any record, so that no breakpoint can stop at them.
#pragma once

#include "plugin/analysis/breakpoints.h"

enum blind_spot {
    BLIND_NOWHERE,
    BLIND_INTRINSIC,       // the JIT may replace a call with instructions
    BLIND_IN_PRECOMPILED,  // precompiled code may have inlined it, and does not say so
    BLIND_IN_EARLIER_CODE, // so may code that was compiled before a late attach
};

// `method` is set to one that the location names, except for the last kind.
struct error *blind_spot_find(const struct locator *locator, enum blind_spot *spot,
                              const struct method **method);
