// What the two ways of placing a copy share.
#pragma once

#include "plugin/inference/flow.h"

// Vertices that may be visited for one record, which takes about a second.
#define PLACER_WORK_LIMIT UINT64_C(20000000)

enum {
    CHOSEN = FLOW_FIRST_FREE_MARK, // the subject, or the instructions that would stand for it
    BEFORE = CHOSEN << 1,          // landmarks
    AFTER = CHOSEN << 2,
    FROM_BEFORE = CHOSEN << 3,
    TOWARD_AFTER = CHOSEN << 4,
    BETWEEN = CHOSEN << 5, // on a way from BEFORE to AFTER, and on no other
    OTHER = CHOSEN << 6,
    REACHED = CHOSEN << 7,
    TAKEN = CHOSEN << 8,
    ALONGSIDE = CHOSEN << 9, // in one straight run of IL with the subject
    AHEAD = CHOSEN << 10,    // and not before it
};

struct placer {
    struct arena *arena;
    const struct record *record;
    const struct span **first_spans;
    bool has_flows;
    struct source_flow source;
    struct machine_flow machine;
    uint64_t work;
};

// What is to be placed: the start of a copy, or of a line.
struct subject {
    uint32_t vertex;          // in the source, where it is CHOSEN
    uint32_t copy;            // its node, or zero for a line
    const struct span *first; // of its own code, or NULL
    struct place line;
};

static inline bool subject_starts_at(struct subject line, const struct span *span)
{
    if (line.copy || !line.first || span->kind == SPAN_PROLOGUE)
        return false;
    return span == line.first || (span->starts_statement && span->shown.node == line.line.node &&
                                  span->shown.position.line == line.line.position.line);
}

// Each gives no offsets if it cannot tell. `preferred` is taken if it will do, and `is_dead` says
// that the subject surely never runs.
index_array place_between_landmarks(struct placer *placer, struct subject subject,
                                    index_array preferred, bool *is_dead);
index_array place_by_witnesses(struct placer *placer, struct subject subject);
