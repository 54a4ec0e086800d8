// The instructions that run once for each call of an inlined copy, or each time that a line does,
// whether or not they are its own. docs/debugging.md explains the method. Call these under
// `arena_guard`.
#pragma once

#include "plugin/inference/flow.h"

struct placement {
    index_array offsets;
    bool misses_calls; // or may do so
    bool is_guess;     // the subject's first span, for want of better
    bool is_proven;    // by the landmarks around it
};

// `bodies` is the IL of each node, or NULL if some is missing; then, as without `code`, only the
// spans count.
struct placer;
struct placer *placer_create(struct arena *arena, const struct record *record,
                             const struct bytes *bodies, struct bytes code);

// A debugger counts one hit at an address, so no two placements of one placer share an offset.
// `first` is where the line table first has the line, or NULL.
void placer_reserve(struct placer *placer, uint32_t offset);
struct placement placer_place_copy(struct placer *placer, uint32_t node);
struct placement placer_place_line(struct placer *placer, struct place start,
                                   const struct span *first);

// Whether the IL at `place` repeats in a loop that makes no call, and the code at `offset` does
// not.
bool placer_is_outside_loop(struct placer *placer, struct place place, uint32_t offset);

// The first span that is shown in the node or in one of its inlinees, or NULL.
const struct span *placer_first_span(const struct placer *placer, uint32_t node);
