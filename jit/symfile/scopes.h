// The code of each scope of a record: its own spans and those of its descendants. Scope 0 is the
// root method, its lexical blocks follow, and then come the inlined copies. Last are a block for
// each start of an irregular line and one for what follows it, since GDB gives a line only one
// breakpoint in a block.
#pragma once

#include "jit/base/arena.h"
#include "jit/record/record.h"

struct scope_range {
    uint32_t start;
    uint32_t end;
    struct scope_range *next; // by offset
};

struct scope {
    struct scope_range *first_range; // NULL for the root, and for a scope that has no code
    struct scope_range *last_range;
    uint32_t node;        // zero for a block
    uint32_t parent;      // precedes its children
    uint32_t first_child; // zero for none; only scopes with code are linked
    uint32_t next_sibling;
};

// `node` is not the root.
static inline uint32_t scope_of_node(const struct record *record, uint32_t node)
{
    return record->variables.block_count ? record->variables.block_count - 1 + node : node;
}

// Not counting those of irregular lines.
static inline uint32_t scope_count(const struct record *record)
{
    return scope_of_node(record, record->node_count);
}

// Call it under `arena_guard`.
struct scope *scopes_of(struct arena *arena, const struct record *record);
