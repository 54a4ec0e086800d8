#include "plugin/analysis/breakpoints.h"

#include "jit/agent/patterns.h"
#include "jit/record/pattern.h"
#include "plugin/analysis/logical_stack.h"
#include "plugin/inference/call_tree.h"
#include "plugin/inference/inference.h"
#include "plugin/inference/placement.h"

static bool may_be_named(const struct locator *locator, const struct method *method)
{
    bool needs_lines = location_is_line(locator->location) && method->module &&
                       method->module->symbols == SYMBOLS_LOADED;
    const struct known_method *known =
        needs_lines ? inference_definition(locator->inference, method) : NULL;
    return location_matches_definition(locator->location, method,
                                       known ? known->points : (struct sequence_points){0});
}

static bool is_named(const struct locator *locator, const struct method *method)
{
    if (location_is_line(locator->location))
        return may_be_named(locator, method);
    return !(method->flags & METHOD_STUB) && pattern_matches(locator->location, method);
}

static uint32_t shown_node(const struct record *record, uint32_t offset)
{
    const struct span *span = record_span_at(record, offset);
    return span ? span->shown.node : 0;
}

static struct placer *create_placer(const struct locator *locator, const struct record *record)
{
    struct bytes *bodies = ARENA_NEW(locator->arena, struct bytes, record->node_count);
    for (uint32_t node = 0; bodies && node < record->node_count; node++) {
        const struct known_method *known =
            inference_definition(locator->inference, record->nodes[node].method);
        if (known)
            bodies[node] = known->body.code;
        else
            bodies = NULL;
    }
    uint8_t *code = ARENA_NEW(locator->arena, uint8_t, record->code_size);
    struct target_memory memory = locator->memory;
    bool has_code = memory.read(memory.context, record->code_start, code, record->code_size);
    return placer_create(locator->arena, record, bodies,
                         (struct bytes){code, has_code ? record->code_size : 0});
}

struct entry_search {
    const struct locator *locator;
    uint64_t only_at;
    entry_list *entries;
};

static void add_miss(const struct entry_search *search, const struct record *record,
                     const struct method *method)
{
    *ARRAY_PUSH(search->locator->arena, search->entries) = (struct entry){0, method, record};
}

static void add_copy(const struct entry_search *search, const struct record *record,
                     struct placer *placer, uint32_t node)
{
    const struct method *method = record->nodes[node].method;
    const struct span *first = placer_first_span(placer, node);
    struct placement placement = placer_place(placer, node);
    for (uint32_t index = 0; index < placement.offsets.count; index++) {
        uint32_t offset = placement.offsets.items[index];
        *ARRAY_PUSH(search->locator->arena, search->entries) =
            (struct entry){record->code_start + offset, method, record, node,
                           first && first->offset == offset &&
                               node_is_within(record, shown_node(record, offset), node)};
    }
    if (placement.misses_calls)
        add_miss(search, record, method);
}

static bool shows_line(const struct record *record, uint32_t node, const char *location)
{
    for (uint32_t index = 0; index < record->span_count; index++) {
        struct place place = record->spans[index].shown;
        while (place.node > node)
            place = record->nodes[place.node].call_site;
        if (place.node == node && location_holds_place(location, record, place) &&
            record_span_at(record, record->spans[index].offset) == &record->spans[index])
            return true;
    }
    return false;
}

static void add_copies(const struct entry_search *search, const struct record *record,
                       uint32_t reserved)
{
    const struct locator *locator = search->locator;
    struct placer *placer = NULL;
    for (uint32_t node = 1; node < record->node_count; node++) {
        if (!is_named(locator, record->nodes[node].method))
            continue;
        if (location_is_line(locator->location)) {
            if (!shows_line(record, node, locator->location))
                add_miss(search, record, record->nodes[node].method);
            continue;
        }
        if (!placer) {
            placer = create_placer(locator, record);
            placer_reserve(placer, reserved);
        }
        add_copy(search, record, placer, node);
    }
}

// What is inferred of precompiled code has no lines for its copies, and no generic arguments.
static void add_precompiled_copies(const struct entry_search *search, const struct record *record,
                                   uint32_t reserved)
{
    const struct locator *locator = search->locator;
    struct method_set inlinees = inference_inlinees(locator->inference, record->nodes[0].method);
    const struct record *inferred = NULL;
    for (uint32_t index = 0; index < inlinees.count; index++) {
        const struct method *method = &inlinees.items[index]->method;
        if (!may_be_named(locator, method))
            continue;
        inferred = inference_complete(locator->inference, record);
        if (inferred == record || inferred->node_count >= CALL_TREE_NODE_LIMIT ||
            !pattern_matches(locator->location, method)) {
            add_miss(search, record, method);
            return;
        }
    }
    if (inferred)
        add_copies(search, inferred, reserved);
}

static void add_entries(const struct entry_search *search, const struct record *record)
{
    if (!record)
        return;
    const struct method *root = record->nodes[0].method;
    uint32_t offset = NOWHERE;
    if (record->tier != TIER_OSR && !location_is_line(search->locator->location) &&
        is_named(search->locator, root)) {
        offset = record_entry_offset(record);
        *ARRAY_PUSH(search->locator->arena, search->entries) =
            (struct entry){record->code_start + offset, root, record, 0, true};
    }
    (record->may_hide_inlinees ? add_precompiled_copies : add_copies)(search, record, offset);
}

static struct error *find_codes(const struct locator *locator, struct map *found)
{
    struct method_list all;
    TRY(target_methods(locator->target, &all));
    ARRAY(const struct method *) named = {0};
    for (uint32_t index = 0; index < all.count; index++) {
        if (is_named(locator, all.items[index]))
            *ARRAY_PUSH(locator->arena, &named) = all.items[index];
    }
    struct code_list codes = {0};
    if (named.count)
        TRY(target_codes_naming(locator->target, (struct method_list){named.items, named.count},
                                locator->arena, &codes));
    for (uint32_t index = 0; index < codes.count; index++)
        map_insert(found, (uintptr_t)codes.items[index]);
    return NULL;
}

static struct error *find_entries(void *context)
{
    const struct entry_search *search = context;
    struct target *target = search->locator->target;
    if (search->only_at) {
        add_entries(search, target_record_at(target, search->only_at));
        return NULL;
    }
    struct map naming = {.arena = search->locator->arena};
    TRY(find_codes(search->locator, &naming));
    struct code_list codes;
    TRY(target_codes(target, &codes));
    for (uint32_t index = 0; index < codes.count; index++) {
        const struct code *code = codes.items[index];
        if (code->tier == TIER_PRECOMPILED || map_find(&naming, (uintptr_t)code))
            add_entries(search, target_record(target, code));
    }
    return NULL;
}

struct error *entries_find(const struct locator *locator, uint64_t only_at, entry_list *entries)
{
    return arena_guard(locator->arena, find_entries,
                       &(struct entry_search){locator, only_at, entries});
}

struct arrival_search {
    const struct locator *locator;
    const uint64_t *addresses;
    size_t count;
    struct arrival *arrivals;
};

static bool is_inside_line(const struct record *record, struct place place, struct place line)
{
    while (place.node != NO_NODE && place.node > line.node)
        place = record->nodes[place.node].call_site;
    return place.node == line.node && place.position.line == line.position.line;
}

// GDB puts a breakpoint in each block that has the line, and an inlined call is a block of its own.
static bool line_began_earlier(const struct arrival_search *search, const struct record *record,
                               const struct span *span, struct place line)
{
    for (size_t index = 0; index < search->count; index++) {
        uint64_t offset = search->addresses[index] - record->code_start;
        const struct span *other = offset < span->offset ? record_span_at(record, offset) : NULL;
        if (other && is_inside_line(record, other->shown, line))
            return true;
    }
    return false;
}

static uint32_t depth_of_line(const struct arrival_search *search, const struct record *record,
                              uint32_t offset)
{
    const struct span *span = record_span_at(record, offset);
    struct place place = span ? span->shown : (struct place){0};
    for (; place.node != NO_NODE; place = record->nodes[place.node].call_site) {
        if (location_holds_place(search->locator->location, record, place))
            return line_began_earlier(search, record, span, place)
                       ? 0
                       : frame_shared_depth(record, place.node, place.node);
    }
    return 0;
}

static struct arrival arrive_at_method(const struct locator *locator, const struct record *record,
                                       uint32_t offset, const entry_list *entries)
{
    uint32_t shown = shown_node(record, offset);
    for (const struct entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        if (entry->address == record->code_start + offset)
            return (struct arrival){
                true, frame_shared_depth(entry->record, entry->node, shown),
                node_is_within(entry->record, shown, entry->node) ? 0 : entry->node, entry->method};
    }
    for (; shown != 0; shown = record->nodes[shown].call_site.node) {
        if (is_named(locator, record->nodes[shown].method))
            return (struct arrival){true};
    }
    return (struct arrival){true, record->tier != TIER_OSR};
}

static struct error *find_arrivals(void *context)
{
    struct arrival_search *search = context;
    const struct locator *locator = search->locator;
    search->arrivals = ARENA_NEW(locator->arena, struct arrival, search->count + 1);
    const struct record *last = NULL;
    entry_list entries = {0};
    for (size_t index = 0; index < search->count; index++) {
        const struct record *record = target_record_at(locator->target, search->addresses[index]);
        if (!record)
            continue;
        uint32_t offset = (uint32_t)(search->addresses[index] - record->code_start);
        if (location_is_line(locator->location)) {
            search->arrivals[index] = (struct arrival){true, depth_of_line(search, record, offset)};
            continue;
        }
        if (record != last) {
            entries.count = 0;
            add_entries(&(struct entry_search){locator, .entries = &entries}, record);
        }
        last = record;
        search->arrivals[index] = arrive_at_method(locator, record, offset, &entries);
    }
    return NULL;
}

struct error *arrivals_find(const struct locator *locator, const uint64_t *addresses, size_t count,
                            struct arrival **arrivals)
{
    struct arrival_search search = {locator, addresses, count};
    TRY(arena_guard(locator->arena, find_arrivals, &search));
    *arrivals = search.arrivals;
    return NULL;
}
