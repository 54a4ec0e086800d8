#include "jit/attribution/irregular_lines.h"

#include "jit/base/map.h"

enum line_state {
    LINE_UNSEEN,
    LINE_REGULAR,
    LINE_IRREGULAR,
};

static bool starts_line(const struct span *span)
{
    return span->starts_statement && span->kind != SPAN_PROLOGUE && span->shown.position.line;
}

// Takes the marks up to the span. The one that it stands for, or NULL.
static const struct code_mark *take_marks(const struct span_list *list, uint32_t *next,
                                          const struct span *span)
{
    const struct evidence *evidence = list->evidence;
    while (*next < evidence->mark_count && evidence->marks[*next].offset < span->offset)
        ++*next;
    const struct code_mark *end = evidence->marks + evidence->mark_count;
    for (const struct code_mark *mark = evidence->marks + *next;
         mark < end && mark->offset == span->offset; mark++) {
        if (mark->node == span->shown.node &&
            span_list_place(list, mark->node, mark->il_offset).position.line ==
                span->shown.position.line)
            return mark;
    }
    return NULL;
}

// As at an arm of a conditional expression.
static bool is_in_mid_line(const struct span_list *list, const struct code_mark *mark)
{
    return mark->il_offset &&
           span_list_place(list, mark->node, mark->il_offset - 1).position.line ==
               span_list_place(list, mark->node, mark->il_offset).position.line;
}

static struct map_entry *line_of(struct map *lines, struct place place)
{
    return map_insert(lines, node_key(place.node, place.position.line));
}

// A line that an inlined call has begun is past its start at any later mark.
static void note_callers(struct map *lines, const struct record *record, uint32_t node)
{
    for (; node; node = record->nodes[node].call_site.node) {
        struct map_entry *line = line_of(lines, record->nodes[node].call_site);
        if (line->value != LINE_UNSEEN)
            return;
        line->value = LINE_IRREGULAR;
    }
}

void irregular_lines_flag(struct span_list *list)
{
    struct map lines = {.arena = list->arena};
    struct map starts = {.arena = list->arena};
    struct span *end = list->spans.items + list->spans.count;
    uint32_t next_mark = 0;
    const struct span *last = NULL;
    for (const struct span *span = list->spans.items; span < end; span++) {
        if (!starts_line(span))
            continue;
        const struct code_mark *mark = take_marks(list, &next_mark, span);
        uint32_t il_offset = mark ? mark->il_offset : span->shown.il_offset;
        bool is_repeat = map_insert(&starts, node_key(span->shown.node, il_offset))->value++;
        note_callers(&lines, list->record, span->shown.node);
        struct map_entry *line = line_of(&lines, span->shown);
        if (line->value == LINE_UNSEEN)
            line->value = mark && !is_in_mid_line(list, mark) ? LINE_REGULAR : LINE_IRREGULAR;
        if (is_repeat)
            line->value = LINE_IRREGULAR;
        // An earlier statement has been moved into the last one, whose mark thus comes too soon.
        if (!mark && last && last->shown.node == span->shown.node &&
            last->shown.position.line > span->shown.position.line)
            line_of(&lines, last->shown)->value = LINE_IRREGULAR;
        last = span;
    }
    for (struct span *span = list->spans.items; lines.count && span < end; span++) {
        span->is_irregular =
            starts_line(span) && line_of(&lines, span->shown)->value == LINE_IRREGULAR;
    }
}
