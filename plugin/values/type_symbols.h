// Gives GDB the definitions of the structs, enums and classes that methods only declare.
#pragma once

#include "plugin/values/type_table.h"

// A zeroed one is ready.
struct type_symbols {
    bool wants_plain_references; // fields of array types are to be pointers, as to any object
    uint64_t epoch;
    uint32_t entries_seen;
    struct map definitions; // by the hash of a name
    struct map layouts;     // by the hash of a shared name: an entry with that layout
    struct map outcomes;    // by handle
    struct arena arena;
    struct object *object;
};

void type_symbols_deinit(struct type_symbols *symbols);

struct type_object {
    struct bytes elf;     // empty if there is nothing new; lives until the next call
    bool replaces_others; // GDB must drop all earlier ones first
};

// An object for `add-symbol-file`, with the types that came since the last one.
struct error *type_symbols_next(struct type_symbols *symbols, struct type_table *table,
                                struct type_object *object);

// The name under which GDB has the type, in `arena`; NULL if it has not. Call it under
// `arena_guard`.
const char *type_symbols_tag(const struct type_symbols *symbols, struct type_table *table,
                             struct arena *arena, uint64_t handle);

// Of the type that GDB has under this name; unknown if it has none.
enum value_kind type_symbols_kind(const struct type_symbols *symbols, const char *tag);
