#include "jit/record/record.h"

#include <stddef.h>

const struct span *record_span_at(const struct record *record, uint32_t offset)
{
    if (offset >= record->code_size)
        return NULL;
    uint32_t low = 0;
    uint32_t high = record->span_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (record->spans[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &record->spans[low - 1] : NULL;
}

const char *tier_name(enum tier tier)
{
    static const char *const names[] = {
        [TIER_UNOPTIMIZED] = "unoptimized",
        [TIER_QUICK] = "quick",
        [TIER_INSTRUMENTED] = "instrumented",
        [TIER_OPTIMIZED] = "optimized",
        [TIER_OPTIMIZED_INSTRUMENTED] = "optimized-instrumented",
        [TIER_OSR] = "osr",
        [TIER_PRECOMPILED] = "precompiled",
        [TIER_STUB] = "stub",
    };
    return names[tier];
}
