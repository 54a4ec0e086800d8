// The instructions that run once for each call of an inlined copy, whether or not they are its own.
// docs/debugging.md explains the method. Call these under `arena_guard`.
#pragma once

#include "plugin/inference/flow.h"

struct placement {
    index_array offsets;
    bool misses_calls; // or may do so
};

// `bodies` is the IL of each node, or NULL if some is missing; then, as without `code`, only the
// spans count.
struct placer;
struct placer *placer_create(struct arena *arena, const struct record *record,
                             const struct bytes *bodies, struct bytes code);

// A debugger counts one hit at an address, so no two placements of one placer share an offset.
void placer_reserve(struct placer *placer, uint32_t offset);
struct placement placer_place(struct placer *placer, uint32_t node);

// The first span that is shown in the node or in one of its inlinees, or NULL.
const struct span *placer_first_span(const struct placer *placer, uint32_t node);
