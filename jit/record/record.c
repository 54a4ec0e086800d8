#include "jit/record/record.h"

#include <stddef.h>

#include "jit/base/search.h"

const struct span *record_span_at(const struct record *record, uint32_t offset)
{
    if (offset >= record->code_size)
        return NULL;
    uint32_t started = COUNT_LEADING(at, record->span_count, record->spans[at].offset <= offset);
    return started ? &record->spans[started - 1] : NULL;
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

uint32_t record_entry_offset(const struct record *record)
{
    bool follows_helper = false;
    const struct span *first = NULL;
    for (uint32_t index = 0; index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        bool is_empty = index + 1 < record->span_count && span[1].offset == span->offset;
        if (span->kind == SPAN_PROLOGUE || is_empty)
            continue;
        first = first ? first : span;
        follows_helper |= span->readings[0].dispatch == DISPATCH_HELPER;
        // In an inlined call, the method's own arguments would be out of a breakpoint's scope.
        if (span->starts_statement || !follows_helper)
            return span->shown.node == 0 ? span->offset : 0;
    }
    return first ? first->offset : 0;
}

const struct code_region *record_funclet_at(const struct record *record, uint32_t offset)
{
    for (uint32_t index = 1; index < record->region_count; index++) {
        if (offset - record->regions[index].offset < record->regions[index].size)
            return &record->regions[index];
    }
    return NULL;
}
