#include "plugin/analysis/breakpoints.h"

#include "jit/agent/patterns.h"
#include "jit/record/pattern.h"

#define NO_OFFSET UINT32_MAX

static uint32_t depth_of(const struct record *record, uint32_t node)
{
    uint32_t depth = 1;
    for (; node != 0; node = record->nodes[node].call_site.node)
        depth++;
    return depth;
}

static bool is_named(const char *pattern, const struct method *method)
{
    return !(method->flags & METHOD_STUB) && pattern_matches(pattern, method);
}

// The lowest offset of each node's code, that of its own inlinees included.
static uint32_t *first_offsets(const struct record *record, struct arena *arena)
{
    uint32_t *offsets = ARENA_NEW(arena, uint32_t, record->node_count);
    memset(offsets, UINT8_MAX, record->node_count * sizeof(*offsets));
    for (uint32_t index = 0; index < record->span_count; index++) {
        uint32_t node = record->spans[index].shown.node;
        for (; node != 0 && offsets[node] == NO_OFFSET; node = record->nodes[node].call_site.node)
            offsets[node] = record->spans[index].offset;
    }
    offsets[0] = record->tier == TIER_OSR ? NO_OFFSET : record_entry_offset(record);
    return offsets;
}

static bool is_shown_at(const struct record *record, uint32_t node, uint32_t offset)
{
    const struct span *span = record_span_at(record, offset);
    uint32_t shown = span ? span->shown.node : 0;
    while (shown > node)
        shown = record->nodes[shown].call_site.node;
    return shown == node;
}

struct entry_search {
    struct target *target;
    const char *pattern;
    uint64_t only_at;
    struct arena *arena;
    entry_list *entries;
};

static void add_entries(const struct entry_search *search, const struct record *record)
{
    const uint32_t *offsets = first_offsets(record, search->arena);
    for (uint32_t node = 0; node < record->node_count; node++) {
        const struct method *method = record->nodes[node].method;
        bool has_code = offsets[node] != NO_OFFSET;
        if ((has_code || node != 0) && is_named(search->pattern, method))
            *ARRAY_PUSH(search->arena, search->entries) =
                (struct entry){has_code ? record->code_start + offsets[node] : 0, method,
                               has_code && is_shown_at(record, node, offsets[node])};
    }
}

static struct error *find_entries(void *context)
{
    const struct entry_search *search = context;
    if (search->only_at) {
        const struct record *record = target_record_at(search->target, search->only_at);
        if (record)
            add_entries(search, record);
        return NULL;
    }
    struct method_list all;
    TRY(target_methods(search->target, &all));
    ARRAY(const struct method *) named = {0};
    for (uint32_t index = 0; index < all.count; index++) {
        if (is_named(search->pattern, all.items[index]))
            *ARRAY_PUSH(search->arena, &named) = all.items[index];
    }
    if (!named.count)
        return NULL;
    struct code_list codes;
    TRY(target_codes_naming(search->target, (struct method_list){named.items, named.count},
                            search->arena, &codes));
    for (uint32_t index = 0; index < codes.count; index++) {
        const struct record *record = target_record(search->target, codes.items[index]);
        if (record)
            add_entries(search, record);
    }
    return NULL;
}

struct error *entries_find(struct target *target, const char *pattern, uint64_t only_at,
                           struct arena *arena, entry_list *entries)
{
    return arena_guard(arena, find_entries,
                       &(struct entry_search){target, pattern, only_at, arena, entries});
}

static bool is_inside_line(const struct record *record, struct place place, struct place line)
{
    while (place.node != NO_NODE && place.node > line.node)
        place = record->nodes[place.node].call_site;
    return place.node == line.node && place.position.line == line.position.line;
}

// GDB puts a breakpoint in each block that has the line, and an inlined call is a block of its own.
static bool line_began_earlier(const struct record *record, const struct span *span,
                               struct place line, const uint64_t *addresses, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        uint64_t offset = addresses[index] - record->code_start;
        const struct span *other = offset < span->offset ? record_span_at(record, offset) : NULL;
        if (other && is_inside_line(record, other->shown, line))
            return true;
    }
    return false;
}

uint32_t location_depth_at(const struct record *record, const char *location, uint64_t address,
                           const uint64_t *others, size_t other_count)
{
    const struct span *span = record_span_at(record, (uint32_t)(address - record->code_start));
    struct place place = span ? span->shown : (struct place){0};
    if (location_is_line(location)) {
        for (; place.node != NO_NODE; place = record->nodes[place.node].call_site) {
            if (location_holds_place(location, record, place))
                return line_began_earlier(record, span, place, others, other_count)
                           ? 0
                           : depth_of(record, place.node);
        }
        return 0;
    }
    for (uint32_t node = place.node; node != 0; node = record->nodes[node].call_site.node) {
        if (pattern_matches(location, record->nodes[node].method))
            return depth_of(record, node);
    }
    return record->tier != TIER_OSR;
}
