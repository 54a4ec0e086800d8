#include "jit/attribution/span_list.h"

struct place span_list_place(const struct span_list *list, uint32_t node, uint32_t il_offset)
{
    return (struct place){node, il_offset,
                          sequence_points_find(list->evidence->nodes[node].points, il_offset)};
}

static bool same_line(struct place first, struct place second)
{
    return first.position.line == second.position.line &&
           first.position.file == second.position.file;
}

// Two copies of a method that are called from one line show the same frames.
static bool same_frames(const struct record *record, struct place first, struct place second)
{
    while (same_line(first, second) && first.node != second.node && first.node && second.node &&
           record->nodes[first.node].method == record->nodes[second.node].method) {
        first = record->nodes[first.node].call_site;
        second = record->nodes[second.node].call_site;
    }
    return first.node == second.node && same_line(first, second);
}

static bool same_reading(const struct record *record, const struct reading *first,
                         const struct reading *second)
{
    return first->dispatch == second->dispatch && first->callee == second->callee &&
           first->is_division == second->is_division &&
           same_frames(record, first->place, second->place);
}

void span_list_read(struct span_list *list, struct reading reading)
{
    for (uint32_t index = 0; index < list->readings.count; index++) {
        struct reading *known = &list->readings.items[index];
        if (!same_reading(list->record, known, &reading))
            continue;
        if (memcmp(known->passed, reading.passed, sizeof(reading.passed)) != 0)
            memset(known->passed, 0, sizeof(known->passed));
        known->has_exact_offset &= known->place.node == reading.place.node &&
                                   known->place.il_offset == reading.place.il_offset;
        return;
    }
    *ARRAY_PUSH(list->arena, &list->readings) = reading;
}

struct place span_list_shared_place(const struct span_list *list)
{
    const struct inline_node *nodes = list->record->nodes;
    struct place shared = list->readings.items[0].place;
    for (uint32_t index = 1; index < list->readings.count; index++) {
        struct place other = list->readings.items[index].place;
        if (same_frames(list->record, shared, other))
            continue;
        while (shared.node != other.node) {
            struct place *deeper = shared.node > other.node ? &shared : &other;
            *deeper = nodes[deeper->node].call_site;
        }
        if (!same_line(shared, other))
            shared = (struct place){shared.node, NO_IL_OFFSET, {0}};
    }
    return shared;
}

static bool has_uncertain_caller(const struct span_list *list, uint32_t node)
{
    for (; node; node = list->record->nodes[node].call_site.node) {
        if (list->evidence->nodes[node].call_site_is_uncertain)
            return true;
    }
    return false;
}

static bool repeats_last(const struct span_list *list, const struct span *span)
{
    if (!list->spans.count || span->kind != SPAN_PLAIN || span->starts_statement)
        return false;
    const struct span *last = &list->spans.items[list->spans.count - 1];
    if (last->kind != SPAN_PLAIN || last->is_approximate != span->is_approximate ||
        last->reading_count != list->readings.count || last->shown.node != span->shown.node ||
        !same_line(last->shown, span->shown))
        return false;
    for (uint32_t index = 0; index < last->reading_count; index++) {
        if (!same_reading(list->record, &last->readings[index], &list->readings.items[index]))
            return false;
    }
    return true;
}

// A statement whose first instruction has a span of its own starts with that span.
static void take_over_statement(struct span_list *list, struct span *span)
{
    const struct span *last = list->spans.count ? &list->spans.items[list->spans.count - 1] : NULL;
    if (last && last->offset == span->offset && last->starts_statement &&
        last->shown.node == span->shown.node && same_line(last->shown, span->shown)) {
        span->starts_statement = true;
        list->spans.count--;
    }
}

void span_list_add(struct span_list *list, struct span span)
{
    for (uint32_t index = 0; index < list->readings.count; index++)
        span.is_approximate |= has_uncertain_caller(list, list->readings.items[index].place.node);
    span.starts_statement =
        span.starts_statement &&
        !sequence_points_hide(list->evidence->nodes[span.shown.node].points, span.shown.il_offset);
    take_over_statement(list, &span);
    if (!repeats_last(list, &span)) {
        span.reading_count = list->readings.count;
        span.readings = arena_copy(list->arena, list->readings.items,
                                   span.reading_count * sizeof(*span.readings));
        *ARRAY_PUSH(list->arena, &list->spans) = span;
    }
    list->readings.count = 0;
}

void span_list_add_prologue(struct span_list *list, uint32_t offset, struct place first_statement)
{
    struct place place = offset ? first_statement : span_list_place(list, 0, 0);
    span_list_read(list, (struct reading){.place = place});
    span_list_add(list, (struct span){.offset = offset,
                                      .kind = SPAN_PROLOGUE,
                                      .starts_statement = offset == 0,
                                      .shown = place});
}
