// Cuts what a JIT says of a variable down to where it is certainly true.
#pragma once

#include "jit/base/arena.h"
#include "jit/record/record.h"

typedef ARRAY(struct location) location_list;

struct code_range {
    uint32_t start;
    uint32_t end;
};

// Made from the record's spans and regions. Call these under `arena_guard`.
struct location_filter {
    struct arena *arena;
    const struct record *record;
    ARRAY(struct code_range) unsettled; // prologues and epilogues; by offset, and apart
    ARRAY(struct code_range) calls;     // by offset
};

void location_filter_init(struct location_filter *filter, struct arena *arena,
                          const struct record *record);

// Adds the parts of `claimed` that hold in any frame, be it the innermost or a caller's.
void location_filter_add(const struct location_filter *filter, struct location claimed,
                         location_list *kept);

// Moves on to a field at `offset`: of the struct that is there, or of what that points to.
bool location_enter(struct location *location, bool is_pointer, uint32_t offset);
