#include "plugin/analysis/breakpoints.h"

#include "jit/agent/patterns.h"
#include "jit/record/pattern.h"
#include "plugin/analysis/line_rows.h"
#include "plugin/inference/call_tree.h"
#include "plugin/inference/inference.h"
#include "plugin/inference/placement.h"

const struct sequence_point *locator_line_in(const struct locator *locator,
                                             const struct method *method, bool *is_known)
{
    const struct known_method *known = method->module && method->module->symbols == SYMBOLS_LOADED
                                           ? inference_definition(locator->inference, method)
                                           : NULL;
    *is_known = known && known->points.count;
    if (!*is_known || !location_matches_definition(locator->location, method, known->points))
        return NULL;
    for (uint32_t index = 0; index < known->points.count; index++) {
        struct source_position position = known->points.items[index].position;
        uint32_t wanted = location_line_in(locator->location, position.file);
        if (wanted && position.line >= wanted &&
            (position.line == wanted ||
             position.line ==
                 resolver_next_line(known->home, (struct source_position){position.file, wanted})))
            return &known->points.items[index];
    }
    return NULL;
}

static bool is_named(const struct locator *locator, const struct method *method)
{
    if (location_is_line(locator->location))
        return locator_line_in(locator, method, &(bool){0});
    return !(method->flags & METHOD_STUB) && pattern_matches(locator->location, method);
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
    if (record->may_hide_inlinees) // its calls are unknown
        bodies = NULL;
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

static void add_placement(const struct entry_search *search, struct entry entry,
                          struct placement placement, const struct span *first)
{
    for (uint32_t index = 0; index < placement.offsets.count; index++) {
        uint32_t offset = placement.offsets.items[index];
        entry.address = entry.record->code_start + offset;
        entry.is_in_dwarf =
            first && first->offset == offset &&
            node_is_within(entry.record, node_shown_at(entry.record, offset), entry.node);
        *ARRAY_PUSH(search->locator->arena, search->entries) = entry;
    }
    if (placement.misses_calls)
        add_miss(search, entry.record, entry.method);
}

// GDB 18 does not move a breakpoint into a method from a line before it, so that line needs a row.
static void add_line(const struct entry_search *search, struct entry entry, struct placer *placer)
{
    const struct record *record = entry.record;
    const struct sequence_point *point = locator_line_in(search->locator, entry.method, &(bool){0});
    struct place line = {entry.node, point->il_offset, point->position};
    const struct span *row = line_first_row(record, line);
    if (row && row->offset < record_entry_offset(record))
        row = record_span_at(record, record_entry_offset(record));
    uint32_t wanted = location_line_in(search->locator->location, point->position.file);
    bool is_before_method = wanted < record->nodes[entry.node].opening.line;
    entry.position = point->position;
    entry.asked_line = is_before_method ? wanted : point->position.line;
    struct placement placement = placer_place_line(placer, line, row);
    entry.replaces_rows = row && placement_beats_row(record, placement, line, row);
    if (row && !entry.replaces_rows) {
        uint32_t offset = row->offset;
        bool misses_calls = row_is_in_doubt(record, placement, line, row) ||
                            placer_is_outside_loop(placer, line, offset);
        bool needs_row = is_before_method || row->shown.node != entry.node;
        placement = (struct placement){{&offset, needs_row, 1}, misses_calls};
        entry.position.line = 0;
        add_placement(search, entry, placement, NULL);
        return;
    }
    // Code that is entered in mid-loop lacks the lines before the loop.
    placement.misses_calls &= entry.node || record->tier != TIER_OSR;
    add_placement(search, entry, placement, NULL);
}

// An async method or an iterator is entered again after each await or yield. A call reaches its
// first statement once.
static const struct sequence_point *first_of_resumable(const struct locator *locator,
                                                       const struct method *method)
{
    const struct known_method *known = strcmp(method->name, "MoveNext") == 0 &&
                                               !strstr(method->display, "MoveNext") &&
                                               !strstr(locator->location, "MoveNext")
                                           ? inference_definition(locator->inference, method)
                                           : NULL;
    for (uint32_t index = 0; known && index < known->points.count; index++) {
        if (known->points.items[index].position.line)
            return &known->points.items[index];
    }
    return NULL;
}

// The method of the same name that only creates the state machine.
static bool starts_resumable(const struct locator *locator, const struct method *method)
{
    const struct known_method *known = method->module && method->module->symbols == SYMBOLS_LOADED
                                           ? inference_definition(locator->inference, method)
                                           : NULL;
    return known && known->starts_state_machine;
}

bool locator_skips_entry(const struct locator *locator, const struct record *record)
{
    const struct method *root = record->nodes[0].method;
    return record->tier == TIER_OSR || starts_resumable(locator, root) ||
           first_of_resumable(locator, root);
}

static void add_method(const struct entry_search *search, struct entry entry, struct placer *placer)
{
    const struct sequence_point *point = first_of_resumable(search->locator, entry.method);
    if (!point) {
        add_placement(search, entry, placer_place_copy(placer, entry.node),
                      placer_first_span(placer, entry.node));
        return;
    }
    struct place start = {entry.node, point->il_offset, point->position};
    const struct span *row = line_first_row(entry.record, start);
    uint32_t offset = row ? row->offset : 0;
    add_placement(
        search, entry,
        row ? (struct placement){{&offset, 1, 1}} : placer_place_line(placer, start, NULL), NULL);
}

static void add_copies(const struct entry_search *search, const struct record *record,
                       uint32_t first_node, uint32_t reserved)
{
    const struct locator *locator = search->locator;
    bool is_line = location_is_line(locator->location);
    struct placer *placer = NULL;
    for (uint32_t node = first_node; node < record->node_count; node++) {
        struct entry entry = {0, record->nodes[node].method, record, node};
        if (!is_named(locator, entry.method) || starts_resumable(locator, entry.method))
            continue;
        if (!placer) {
            placer = create_placer(locator, record);
            placer_reserve(placer, reserved);
        }
        (is_line ? add_line : add_method)(search, entry, placer);
    }
}

// What is inferred of precompiled code has no generic arguments for its copies.
static void add_precompiled_copies(const struct entry_search *search, const struct record *record,
                                   uint32_t reserved)
{
    const struct locator *locator = search->locator;
    struct method_set inlinees = inference_inlinees(locator->inference, record->nodes[0].method);
    const struct record *inferred = NULL;
    for (uint32_t index = 0; index < inlinees.count; index++) {
        const struct method *method = &inlinees.items[index]->method;
        if (is_named(locator, method))
            inferred = inference_complete(locator->inference, record);
        else if (location_is_line(locator->location) ||
                 !pattern_matches_definition(locator->location, method))
            continue;
        if (!is_named(locator, method) || inferred == record ||
            inferred->node_count >= CALL_TREE_NODE_LIMIT) {
            add_miss(search, record, method);
            return;
        }
    }
    if (inferred)
        add_copies(search, inferred, 1, reserved);
}

static void add_entries(const struct entry_search *search, const struct record *record)
{
    if (!record)
        return;
    const struct method *root = record->nodes[0].method;
    uint32_t offset = NOWHERE;
    if (!location_is_line(search->locator->location) && is_named(search->locator, root) &&
        !locator_skips_entry(search->locator, record)) {
        offset = record_entry_offset(record);
        *ARRAY_PUSH(search->locator->arena, search->entries) =
            (struct entry){record->code_start + offset, root, record, 0, true};
    }
    bool root_needs_place = location_is_line(search->locator->location) ||
                            (record->tier != TIER_OSR && first_of_resumable(search->locator, root));
    add_copies(search, record, root_needs_place ? 0 : 1, offset);
    if (record->may_hide_inlinees)
        add_precompiled_copies(search, record, offset);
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

void entries_add(const struct locator *locator, const struct record *record, entry_list *entries)
{
    add_entries(&(struct entry_search){locator, .entries = entries}, record);
}
