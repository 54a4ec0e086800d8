// Joins what a JIT says of its slots with the names, types and scopes of metadata and symbols.
#pragma once

#include "jit/metadata/assembly.h"
#include "jit/record/record.h"
#include "jit/values/types.h"

// The slots of a method are its arguments, `this` first, and then its locals.
struct slot_location {
    uint32_t slot;
    struct location location;
};

struct method_instance {
    const struct assembly *assembly;
    const struct type *declaring_type;
    struct type_list arguments; // the method's own
};

struct variable_source {
    struct type_source types;
    // False for a method that has no metadata.
    bool (*find_instance)(struct variable_source *source, const struct record *record,
                          uint32_t node, struct method_instance *instance);
    struct array_layout arrays;
    const struct slot_location *locations; // of the root method, as the JIT claims them
    uint32_t location_count;
    bool has_stale_structs; // the JIT may hold some fields of a struct away from its place
};

// Sets the variables of a record that has all else. Call it under `arena_guard`.
void variables_describe(struct variable_source *source, struct record *record);
