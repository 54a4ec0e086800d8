// Collects a record's spans in order of offset. Call these under `arena_guard`.
#pragma once

#include "jit/attribution/evidence.h"

struct span_list {
    struct arena *arena;
    const struct evidence *evidence;
    const struct record *record;
    ARRAY(struct span) spans;
    ARRAY(struct reading) readings; // of the span in the making
};

struct place span_list_place(const struct span_list *list, uint32_t node, uint32_t il_offset);

void span_list_fold_last_reading(struct span_list *list);

// Adds a reading to the span in the making, unless one with the same frames is there.
static inline void span_list_read(struct span_list *list, struct reading reading)
{
    *ARRAY_PUSH(list->arena, &list->readings) = reading;
    if (list->readings.count > 1)
        span_list_fold_last_reading(list);
}

// The innermost place that holds all the readings so far.
struct place span_list_shared_place(const struct span_list *list);

// Ends the span in the making, of which `span` gives all but the readings. A plain span that says
// the same as the one before it only lengthens that one.
void span_list_add(struct span_list *list, struct span span);

// A quicker way for a span that has one reading, for sure, and says something new. The caller may
// fill in the rest of that reading.
struct reading *span_list_add_exact(struct span_list *list, uint32_t offset, enum span_kind kind,
                                    bool starts_statement, const struct place *place);

// Adds the prologue of the region that starts at `offset`, in the node of `first_statement`.
void span_list_add_prologue(struct span_list *list, uint32_t offset, struct place first_statement);
