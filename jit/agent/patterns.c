#include "jit/agent/patterns.h"

#include "jit/record/pattern.h"

bool patterns_match(struct bytes patterns, const struct record *record)
{
    for (struct reader reader = reader_at(patterns, 0); reader_remaining(&reader);) {
        const char *pattern = reader_string(&reader);
        for (uint32_t index = 0; index < record->node_count; index++) {
            if (pattern_matches(pattern, record->nodes[index].method))
                return true;
        }
    }
    return false;
}
