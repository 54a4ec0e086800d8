#include "plugin/analysis/line_rows.h"

bool place_is_in_line(const struct record *record, struct place place, struct place line)
{
    while (place.node != NO_NODE && place.node > line.node)
        place = record->nodes[place.node].call_site;
    return place.node == line.node && place.position.line == line.position.line;
}

const struct span *line_first_row(const struct record *record, struct place line)
{
    for (const struct span *span = record->spans; span < record->spans + record->span_count;
         span++) {
        struct place place = span->shown;
        bool is_row = place.position.line ? span->starts_statement && place.position.file &&
                                                strcmp(place.position.file, line.position.file) == 0
                                          : place.node > line.node && span->kind != SPAN_FAULT;
        if (is_row && place_is_in_line(record, place, line) &&
            record_span_at(record, span->offset) == span)
            return span;
    }
    return NULL;
}

static bool line_is_irregular(const struct record *record, struct place line)
{
    for (const struct span *span = record->spans; span < record->spans + record->span_count; span++)
        if (span->is_irregular && span->shown.node == line.node &&
            span->shown.position.line == line.position.line)
            return true;
    return false;
}

// The JIT has merged a call of the line with an equal one of another.
static bool shares_call(const struct record *record, struct place line)
{
    for (const struct span *span = record->spans; span < record->spans + record->span_count;
         span++) {
        uint32_t own = 0;
        for (uint32_t index = 0; index < span->reading_count; index++) {
            const struct reading *reading = &span->readings[index];
            own += reading->callee && reading->dispatch != DISPATCH_HELPER &&
                   place_is_in_line(record, reading->place, line);
        }
        if (own && own < span->reading_count)
            return true;
    }
    return false;
}

static bool disproves_row(const struct record *record, struct placement placement,
                          const struct span *row)
{
    return record->tier >= TIER_OPTIMIZED && placement.is_proven && placement.offsets.count == 1 &&
           placement.offsets.items[0] != row->offset;
}

// A line that begins in an inlined call may have no row, or one where the callee seldom goes. For a
// regular line, GDB takes no other address in the row's own block.
bool placement_beats_row(const struct record *record, struct placement placement, struct place line,
                         const struct span *row)
{
    if (row->shown.node != line.node || line_is_irregular(record, line))
        return !placement.is_guess;
    return disproves_row(record, placement, row) &&
           node_shown_at(record, placement.offsets.items[0]) != line.node;
}

bool row_is_in_doubt(const struct record *record, struct placement placement, struct place line,
                     const struct span *row)
{
    return line_is_irregular(record, line) || disproves_row(record, placement, row) ||
           placement.offsets.count > 1 || shares_call(record, line) ||
           (row->shown.node != line.node && placement.misses_calls);
}
