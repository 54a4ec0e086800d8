#include "jit/coreclr/statements.h"

void spans_from_statements(struct arena *arena, struct record *record, struct statement_map map,
                           struct sequence_points points)
{
    struct span *spans = ARENA_NEW(arena, struct span, map.count + 1);
    struct reading *readings = ARENA_NEW(arena, struct reading, map.count + 1);
    readings[0].place = (struct place){0, NO_IL_OFFSET, record->nodes[0].opening};
    spans[0] = (struct span){0, SPAN_PROLOGUE, .shown = readings[0].place, readings, 1};
    uint32_t last = 0;
    for (uint32_t index = 0; index < map.count; index++) {
        const struct statement_mark *mark = &map.marks[index];
        if (mark->il_offset == NO_IL_OFFSET || mark->offset >= record->code_size ||
            mark->offset < spans[last].offset)
            continue;
        bool follows_line = last && !sequence_points_hide(points, spans[last].shown.il_offset);
        uint32_t previous_line = follows_line ? spans[last].shown.position.line : 0;
        bool replaces = mark->offset == spans[last].offset;
        last += !replaces;
        struct place place = {0, mark->il_offset, sequence_points_find(points, mark->il_offset)};
        readings[last].place = place;
        spans[last] = (struct span){
            .offset = mark->offset,
            .starts_statement =
                (spans[last].starts_statement || place.position.line != previous_line) &&
                !sequence_points_hide(points, mark->il_offset),
            .shown = place,
            .readings = &readings[last],
            .reading_count = 1,
        };
    }
    record->spans = spans;
    record->span_count = last + 1;
}
