// The type log: what a runtime knows of a loaded type, and its metadata cannot tell. The library
// writes it and the debugger reads it; docs/store.md lists the fields.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/writer.h"
#include "jit/metadata/pe.h"
#include "jit/record/method.h"
#include "jit/record/variables.h"

// How objects lie in memory.
struct object_layout {
    struct array_layout arrays;
    uint8_t header_size; // a boxed value follows it
    uint8_t string_length;
    uint8_t string_characters;
    uint8_t has_virtual_table; // an object's first word is not its type's handle, but points to it
    // A runtime that does not announce array types has these in the memory at a type's handle.
    uint8_t handle_instance_size;
    uint8_t handle_element;
    uint32_t array_flags_mask; // for its first 32 bits; zero if array types are in the log
    uint32_t array_flags;
};

// Entries follow the header. A log that grows or loses entries moves to another address.
struct type_log_header {
    uint64_t size;       // of the entries
    uint64_t generation; // changes when entries are dropped
    struct object_layout layout;
};

struct type_module {
    uint64_t id; // as in `struct module`; zero for an array type
    const char *path;
    const uint8_t *mvid;
    uint64_t metadata_address;
    uint64_t metadata_size;
};

// An instance field that the type itself declares.
struct type_field {
    uint32_t token;
    uint32_t offset;  // from the start of the object, or of the unboxed struct
    const char *name; // empty, unless the debugger must have it even without the assembly
};

struct type_entry {
    uint64_t handle;
    struct type_module module;
    uint32_t token;
    const char *definition; // "Shop.Box`1.Item"; empty for an array, whose argument is its element
    uint8_t rank;
    uint64_t parent;
    const uint64_t *arguments;
    uint32_t argument_count;
    uint32_t size; // zero if only the name is known so far: a later entry then replaces this one
    const struct type_field *fields;
    uint32_t field_count;
};

static inline bool type_entry_is_array(const struct type_entry *entry)
{
    return !entry->definition[0] && entry->argument_count == 1;
}

static inline struct type_module type_module_of(const struct module *module,
                                                const struct pe_image *image)
{
    return (struct type_module){module->id, module->path, module->mvid,
                                (uintptr_t)image->metadata.data, image->metadata.size};
}

// NULL if the entry has no such field.
const struct type_field *type_entry_field(const struct type_entry *entry, uint32_t token);

// Only the first entry of a module needs to describe it. The others decode with its `id` alone.
void type_entry_encode(struct writer *out, const struct type_entry *entry, bool describes_module);

// Strings stay in the reader's bytes. Call it under `arena_guard`, and check the reader after it.
struct type_entry type_entry_decode(struct reader *reader, struct arena *arena);
