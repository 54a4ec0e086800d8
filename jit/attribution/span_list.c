#include "jit/attribution/span_list.h"

enum {
    USUAL_READINGS = 4, // of one span
    READINGS_A_BLOCK = 32,
};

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

void span_list_fold_last_reading(struct span_list *list)
{
    const struct reading *last = &list->readings.items[list->readings.count - 1];
    for (struct reading *known = list->readings.items; known < last; known++) {
        if (!same_reading(list->record, known, last))
            continue;
        if (memcmp(known->passed, last->passed, sizeof(last->passed)) != 0)
            memset(known->passed, 0, sizeof(known->passed));
        known->has_exact_offset &= known->place.node == last->place.node &&
                                   known->place.il_offset == last->place.il_offset;
        list->readings.count--;
        return;
    }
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
static bool takes_over_statement(struct span_list *list, uint32_t offset, const struct place *shown)
{
    const struct span *last = list->spans.count ? &list->spans.items[list->spans.count - 1] : NULL;
    bool is_taken = last && last->offset == offset && last->starts_statement &&
                    last->shown.node == shown->node && same_line(last->shown, *shown);
    list->spans.count -= is_taken;
    return is_taken;
}

// The span keeps its readings where they are, and the next one's go after them.
static void hand_over_readings(struct span_list *list, struct span *span)
{
    span->readings = list->readings.items;
    span->reading_count = list->readings.count;
    list->readings.items += list->readings.count;
    list->readings.capacity -= list->readings.count;
    if (list->readings.capacity < USUAL_READINGS)
        ARRAY_RESERVE(list->arena, &list->readings, READINGS_A_BLOCK);
}

void span_list_add(struct span_list *list, struct span span)
{
    for (uint32_t index = 0; index < list->readings.count; index++)
        span.is_approximate |= has_uncertain_caller(list, list->readings.items[index].place.node);
    span.starts_statement =
        span.starts_statement &&
        !sequence_points_hide(list->evidence->nodes[span.shown.node].points, span.shown.il_offset);
    span.starts_statement |= takes_over_statement(list, span.offset, &span.shown);
    if (!repeats_last(list, &span)) {
        hand_over_readings(list, &span);
        *ARRAY_PUSH(list->arena, &list->spans) = span;
    }
    list->readings.count = 0;
}

struct reading *span_list_add_exact(struct span_list *list, uint32_t offset, enum span_kind kind,
                                    bool starts_statement, const struct place *place)
{
    starts_statement |= takes_over_statement(list, offset, place);
    struct reading *reading = ARENA_NEW(list->arena, struct reading, 1);
    reading->place = *place;
    *ARRAY_PUSH(list->arena, &list->spans) =
        (struct span){offset, kind, starts_statement, false, *place, reading, 1};
    return reading;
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
