// Finds the enum of an attribute's argument. The blob does not even give its size, and the process
// need not have loaded its assembly. Call it under `arena_guard`.
#pragma once

#include "plugin/values/fields.h"

struct enum_search {
    struct type_table *table;
    struct arena *arena;
    const struct metadata *home; // of the assembly that has the attribute
    const char *home_path;
};

// `assembly` may be empty. The result has no `underlying_type` if the enum is nowhere to be found.
struct enum_description enum_search_find(const struct enum_search *search, const char *definition,
                                         const char *assembly);

// The name of the assembly that a TypeRef points into; empty for a TypeDef.
const char *enum_search_assembly_of(const struct metadata *metadata, uint32_t token);
