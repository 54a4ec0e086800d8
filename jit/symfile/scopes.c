#include "jit/symfile/scopes.h"

#include "jit/symfile/unit.h"

static void open_range(struct arena *arena, struct scope *scope, uint32_t offset)
{
    struct scope_range *range = ARENA_NEW(arena, struct scope_range, 1);
    range->start = offset;
    *(scope->last_range ? &scope->last_range->next : &scope->first_range) = range;
    scope->last_range = range;
}

// A parent precedes its children, so the larger index is never the common ancestor.
static void cross(struct arena *arena, const struct record *record, struct scope *scopes,
                  uint32_t from, uint32_t to, uint32_t offset)
{
    while (from != to) {
        if (from > to) {
            scopes[from].last_range->end = offset;
            from = record->nodes[from].call_site.node;
        } else {
            open_range(arena, &scopes[to], offset);
            to = record->nodes[to].call_site.node;
        }
    }
}

struct scope *scopes_of(struct arena *arena, const struct record *record)
{
    struct scope *scopes = ARENA_NEW(arena, struct scope, record->node_count);
    uint32_t current = 0;
    for (uint32_t index = 0; index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        if (span->offset == span_end(record, index))
            continue;
        cross(arena, record, scopes, current, span->shown.node, span->offset);
        current = span->shown.node;
    }
    cross(arena, record, scopes, current, 0, record->code_size);

    for (uint32_t node = record->node_count - 1; node > 0; node--) {
        struct scope *parent = &scopes[record->nodes[node].call_site.node];
        if (scopes[node].first_range) {
            scopes[node].next_sibling = parent->first_child;
            parent->first_child = node;
        }
    }
    return scopes;
}
