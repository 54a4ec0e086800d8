// The DWARF that defines one struct, class or enum: a compilation unit of its own, so that GDB
// reads only those that it needs. Call these under `arena_guard`.
#pragma once

#include "jit/symfile/symfile.h"
#include "plugin/values/fields.h"

struct type_definition {
    const char *tag;
    const struct type *type;
    uint32_t size;
    struct field_list fields;
    struct enum_description enumeration; // has no `underlying_type` unless this is an enum
};

// Writes only to the strings and the DIEs of `symfile`.
void type_unit_write(struct symfile *symfile, struct arena *arena,
                     const struct object_layout *layout, const struct type_definition *definition);
