#include "plugin/analysis/breakpoints.h"

#include "jit/agent/patterns.h"
#include "jit/record/pattern.h"
#include "plugin/analysis/line_rows.h"
#include "plugin/analysis/logical_stack.h"
#include "plugin/inference/flow.h"

struct arrival_search {
    const struct locator *locator;
    const uint64_t *addresses;
    size_t count;
    struct arrival *arrivals;
};

// GDB puts a breakpoint in each block that has the line, and an inlined call is a block of its own.
static bool line_began_earlier(const struct arrival_search *search, const struct record *record,
                               const struct span *span, struct place line)
{
    for (size_t index = 0; index < search->count; index++) {
        uint64_t offset = search->addresses[index] - record->code_start;
        const struct span *other = offset < span->offset ? record_span_at(record, offset) : NULL;
        if (other && place_is_in_line(record, other->shown, line))
            return true;
    }
    return false;
}

// GDB slides a line whose code is gone to the next, which may run when that line does not.
static bool holds_line(const struct locator *locator, const struct record *record,
                       struct place place, uint32_t offset)
{
    bool is_known = false;
    const struct inline_node *node = &record->nodes[place.node];
    const struct sequence_point *start = locator_line_in(locator, node->method, &is_known);
    if (!location_holds_place(locator->location, record, place) || (is_known && !start))
        return false;
    return !start || start->position.line == place.position.line ||
           (start->position.line == node->opening.line && offset == record_entry_offset(record));
}

static uint32_t depth_of_line(const struct arrival_search *search, const struct record *record,
                              uint32_t offset)
{
    const struct span *span = record_span_at(record, offset);
    struct place place = span ? span->shown : (struct place){0};
    for (; place.node != NO_NODE; place = record->nodes[place.node].call_site) {
        if (holds_line(search->locator, record, place, offset))
            return line_began_earlier(search, record, span, place)
                       ? 0
                       : frame_shared_depth(record, place.node, place.node);
    }
    return 0;
}

static uint32_t depth_of_method(const struct locator *locator, const struct record *record,
                                uint32_t offset)
{
    for (uint32_t node = node_shown_at(record, offset); node != 0;
         node = record->nodes[node].call_site.node) {
        if (pattern_matches(locator->location, record->nodes[node].method))
            return 0;
    }
    return !locator_skips_entry(locator, record);
}

static struct arrival arrive_at_entry(const struct entry *entry, const struct record *record,
                                      uint32_t offset)
{
    uint32_t shown = node_shown_at(record, offset);
    struct place line = {entry->node, .position = entry->position};
    uint32_t hidden_line =
        entry->replaces_rows &&
                place_is_in_line(record, record_span_at(record, offset)->shown, line)
            ? 0
            : entry->position.line;
    bool is_shown = !hidden_line && node_is_within(entry->record, shown, entry->node);
    return (struct arrival){true, frame_shared_depth(entry->record, entry->node, shown),
                            is_shown ? 0 : entry->node, entry->method, hidden_line};
}

static struct arrival arrive(const struct arrival_search *search, const struct record *record,
                             uint64_t address, const entry_list *entries)
{
    uint32_t offset = (uint32_t)(address - record->code_start);
    const struct span *span = record_span_at(record, offset);
    bool is_replaced = false;
    for (const struct entry *entry = entries->items; entry < entries->items + entries->count;
         entry++) {
        if (entry->address == address)
            return arrive_at_entry(entry, record, offset);
        is_replaced |= entry->replaces_rows && span &&
                       node_is_within(entry->record, span->shown.node, entry->node);
    }
    if (is_replaced)
        return (struct arrival){true};
    return (struct arrival){true, location_is_line(search->locator->location)
                                      ? depth_of_line(search, record, offset)
                                      : depth_of_method(search->locator, record, offset)};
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
        if (record != last) {
            entries.count = 0;
            entries_add(locator, record, &entries);
        }
        last = record;
        search->arrivals[index] = arrive(search, record, search->addresses[index], &entries);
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
