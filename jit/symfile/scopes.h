// The code of each node of an inline tree: its own spans and those of its descendants.
#pragma once

#include "jit/base/arena.h"
#include "jit/record/record.h"

struct scope_range {
    uint32_t start;
    uint32_t end;
    struct scope_range *next; // by offset
};

struct scope {
    struct scope_range *first_range; // NULL for the root, and for an inlinee that left no code
    struct scope_range *last_range;
    uint32_t first_child; // zero for none; only nodes with code are linked
    uint32_t next_sibling;
};

// One scope for each node. Call it under `arena_guard`.
struct scope *scopes_of(struct arena *arena, const struct record *record);
