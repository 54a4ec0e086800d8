// The DIEs of types. A struct, an enum or a class is only declared here: GDB looks for a definition
// of that name in all its objects when it needs one, and the plugin makes those from the type log.
#pragma once

#include "jit/record/string_pool.h"
#include "jit/record/variables.h"
#include "jit/symfile/abbreviations.h"

// For one unit. Use it under `arena_guard` on the arena of `offsets`.
struct type_writer {
    struct writer *out;
    struct string_pool *strings;
    size_t unit_offset;
    struct array_layout arrays;
    struct map offsets;
};

// The offset of the type's DIE in the unit. A new one is written at the end of the output.
uint32_t type_writer_add(struct type_writer *writer, const struct value_type *type);

// These start a DIE whose first attribute is its name, or its type, and give its offset.
uint32_t type_writer_begin_named(struct type_writer *writer, enum abbreviation abbreviation,
                                 const char *name);
uint32_t type_writer_begin_derived(struct type_writer *writer, enum abbreviation abbreviation,
                                   uint32_t target);

uint32_t type_writer_alias(struct type_writer *writer, const char *name, uint32_t target);

// The name under which GDB knows a struct, an enum or a class. It has a dot, so that no struct of a
// C library in the same process is taken for it.
const char *type_tag(struct arena *arena, const char *name);
