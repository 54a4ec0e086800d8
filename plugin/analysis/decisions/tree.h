// A record's decisions in the order of the source: each inlined call is followed by those in it.
#pragma once

#include "jit/base/arena.h"
#include "jit/record/record.h"

struct tree_row {
    const struct decision *decision;
    uint32_t depth;       // zero for a call that the root makes itself
    bool site_is_inlined; // by this decision, or by another one about the same call
};

struct decision_tree {
    const struct record *record;
    struct tree_row *rows;
    uint32_t row_count;
};

// Call it under `arena_guard`.
struct decision_tree decision_tree_build(struct arena *arena, const struct record *record);

// Keeps the calls from or to the user's own code, and the inlined calls that lead to them.
void decision_tree_keep_users(struct decision_tree *tree);

// NULL when it is unknown.
const struct method *decision_caller(const struct record *record, const struct decision *decision);

bool method_is_users(const struct method *method);
