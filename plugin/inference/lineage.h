// What metadata says of which method can override which, and of which classes one object can be.
// A NULL lineage is unknown, and rules out nothing.
#pragma once

#include "jit/record/method.h"

struct resolver;

// A class and its bases, outermost base first.
struct ancestry {
    const uint64_t *classes;
    uint32_t count;
};

struct lineage {
    const struct ancestry
        *owner; // shared by its class's methods; NULL for an interface, or unknown
    uint32_t generic_count;
    const uint64_t *parameters; // a hash of each type; zero where that depends on the class's own
    uint32_t parameter_count;
};

// Call it under `arena_guard` of the resolver's arena.
const struct lineage *lineage_read(struct resolver *resolver, const struct method *method);

// Given that their names agree.
bool lineage_may_override(const struct lineage *method, const struct lineage *declaration);

// Narrows `*known`, a class that some object is, by another. False if no object can be both.
bool ancestry_meet(const struct ancestry **known, const struct ancestry *other);
