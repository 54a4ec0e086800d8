// The instance fields of a type: offsets from the type log, names and types from metadata.
#pragma once

#include "plugin/values/type_table.h"

struct field {
    const char *name; // unique in the type
    const struct type *type;
    uint32_t offset;
    uint64_t module; // whose metadata has the token of `type`
};

struct field_list {
    struct field *items; // those of base classes first; each class's as it declares them
    uint32_t count;
    bool is_complete; // false if some metadata or base class is missing
};

// `entry` gives the offsets, and may be that of another instantiation with the same layout as
// `type`. Call it under `arena_guard`.
struct field_list fields_of(struct type_table *table, struct arena *arena,
                            const struct type_entry *entry, const struct type *type);

struct enum_constant {
    const char *name;
    int64_t value;
};

struct enum_description {
    const struct type *underlying_type;
    const struct enum_constant *constants;
    uint32_t count;
};

// `token` is the TypeDef of an enum. Call it under `arena_guard`.
struct enum_description enum_describe(struct arena *arena, const struct metadata *metadata,
                                      uint32_t token);

// A value of an integer type, with its sign if the type has one.
int64_t integer_read(struct reader *reader, const struct value_type *type);
