// Every copy of a method that a JIT may have inlined into a root, and the calls in all of them.
#pragma once

#include "plugin/inference/image_facts.h"
#include "plugin/inference/pointers.h"

enum {
    CALL_TREE_NODE_LIMIT = 4000,
};

struct call_site {
    struct place place;
    uint32_t root_offset;              // of the root's own call that leads here, or NO_IL_OFFSET
    const struct known_method *callee; // NULL for calli and throw
    enum dispatch dispatch;            // DISPATCH_HELPER for a throw
    bool may_be_last;                  // nothing but a return follows it in its own method
    bool is_on_reference; // its receiver is of a type parameter that is a reference type here
    bool is_generic;      // shared code may have to look its target up
};

struct call_tree {
    ARRAY(struct inline_node) nodes;
    ARRAY(struct call_site) sites;
    taken_addresses pointed_to;
    ARRAY(uint32_t) root_offsets; // of each node
    bool is_cut_short;            // at a limit, or at IL that could not be read
};

// `is_canonical` says that all the root's generic arguments are reference types.
// `inlinees` is NULL when nothing is known, and then whatever is small enough may be inlined. Call
// it under `arena_guard` of the resolver's arena.
void call_tree_build(struct call_tree *tree, struct resolver *resolver,
                     const struct known_method *root, bool is_canonical,
                     const struct method_set *inlinees);

// Whether the call can run `target` itself, as opposed to something that goes on to call it.
bool call_site_may_run(const struct call_site *site, const struct known_method *target);
