// Finds an enum in metadata alone. The runtime need not have loaded the enum of a field, nor even
// the assembly with that of an attribute's argument. Call these under `arena_guard`.
#pragma once

#include "plugin/values/fields.h"

struct enum_search {
    struct type_table *table;
    struct arena *arena;
    const struct metadata *home; // of the assembly that mentions it
    const char *home_path;
};

// `assembly` may be empty. The result has no `underlying_type` if the enum is nowhere to be found.
struct enum_description enum_search_find(const struct enum_search *search, const char *definition,
                                         const char *assembly);

// For a type that came from a signature of the home.
struct enum_description enum_search_follow(const struct enum_search *search,
                                           const struct type *type);

// The name of the assembly that a TypeRef points into; empty for a TypeDef.
const char *enum_search_assembly_of(const struct metadata *metadata, uint32_t token);
