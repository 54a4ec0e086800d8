// What metadata says of which method can override which, and of which classes one object can be.
// A NULL lineage is unknown, and rules out nothing.
#pragma once

#include "plugin/inference/resolver.h"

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

// Call these three under `arena_guard` of the resolver's arena.
const struct lineage *lineage_read(struct resolver *resolver, const struct method *method);

// One pointer for each class. NULL for an interface, or where a file is missing.
const struct ancestry *ancestry_read(struct resolver *resolver, struct known_type type);

// Whether `class` surely has another method in the place of `method`, which it inherits.
bool lineage_is_overridden(struct resolver *resolver, const struct ancestry *class,
                           const struct method *method);

bool ancestry_derives_from(const struct ancestry *class, const struct ancestry *base);

// Given that their names agree.
bool lineage_may_override(const struct lineage *method, const struct lineage *declaration);

// Narrows `*known`, a class that some object is, by another. False if no object can be both.
bool ancestry_meet(const struct ancestry **known, const struct ancestry *other);
