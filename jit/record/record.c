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
