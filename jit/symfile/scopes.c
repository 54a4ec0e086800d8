#include "jit/symfile/scopes.h"

#include "jit/symfile/unit.h"

typedef ARRAY(struct scope) scope_list;

static void open_range(struct arena *arena, struct scope *scope, uint32_t offset)
{
    struct scope_range *range = ARENA_NEW(arena, struct scope_range, 1);
    range->start = offset;
    *(scope->last_range ? &scope->last_range->next : &scope->first_range) = range;
    scope->last_range = range;
}

// A parent precedes its children, so the larger index is never the common ancestor.
static void cross(struct arena *arena, struct scope *scopes, uint32_t from, uint32_t to,
                  uint32_t offset)
{
    while (from != to) {
        if (from > to) {
            scopes[from].last_range->end = offset;
            from = scopes[from].parent;
        } else {
            open_range(arena, &scopes[to], offset);
            to = scopes[to].parent;
        }
    }
}

static uint32_t scope_at(const struct record *record, const struct place *place)
{
    return place->node ? scope_of_node(record, place->node)
                       : variables_block_at(&record->variables, place->il_offset);
}

static void add_ranges(struct arena *arena, const struct record *record, scope_list *scopes)
{
    uint32_t current = 0;
    bool is_irregular = false;
    bool follows_start = false;
    for (uint32_t index = 0; index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        // GDB moves the prologue's row to the entry, and would count two hits there.
        is_irregular |= span->is_irregular && span->offset != record_entry_offset(record);
        if (span->offset == span_end(record, index))
            continue;
        uint32_t scope = scope_at(record, &span->shown);
        bool goes_on = current >= scope_count(record) && scopes->items[current].parent == scope &&
                       !span->starts_statement;
        if (is_irregular || (goes_on && follows_start)) {
            ARRAY_PUSH(arena, scopes)->parent = scope;
            scope = scopes->count - 1;
        } else if (goes_on) {
            continue;
        }
        follows_start = is_irregular;
        cross(arena, scopes->items, current, scope, span->offset);
        current = scope;
        is_irregular = false;
    }
    cross(arena, scopes->items, current, 0, record->code_size);
}

struct scope *scopes_of(struct arena *arena, const struct record *record)
{
    uint32_t count = scope_count(record);
    scope_list list = {ARENA_NEW(arena, struct scope, count), count, count};
    for (uint32_t block = 1; block < record->variables.block_count; block++)
        list.items[block].parent = record->variables.blocks[block].parent;
    for (uint32_t node = 1; node < record->node_count; node++)
        list.items[scope_of_node(record, node)] = (struct scope){
            .node = node, .parent = scope_at(record, &record->nodes[node].call_site)};
    add_ranges(arena, record, &list);

    struct scope *scopes = list.items;
    for (uint32_t scope = list.count - 1; scope > 0; scope--) {
        struct scope *parent = &scopes[scopes[scope].parent];
        if (scopes[scope].first_range) {
            scopes[scope].next_sibling = parent->first_child;
            parent->first_child = scope;
        }
    }
    return scopes;
}
