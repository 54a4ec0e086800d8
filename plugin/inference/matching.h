// Pairs the calls in a method's machine code with the calls in the IL that may be inlined into it.
#pragma once

#include "jit/metadata/ready_to_run.h"
#include "plugin/inference/call_tree.h"
#include "plugin/inference/machine_calls.h"

struct matching {
    struct arena *arena;
    const struct known_method *root;
    const struct call_tree *tree;
    struct statement_map statements;
    struct machine_calls calls;
    const struct import *targets; // one for each call
    bool knows_targets;           // a call of an unknown target is not a plain, direct one
    bool may_hide_guesses; // the JIT may have inlined, unknown to the tree, what a late-bound call
                           // runs
};

// Sets the spans and decisions of a record that has the tree's nodes. Call it under `arena_guard`.
// False if the method is too large.
bool matching_describe(const struct matching *matching, struct record *record);
