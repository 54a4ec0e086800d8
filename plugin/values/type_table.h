// The debugger's copy of the type log. It only reads memory and files, and trusts neither. What it
// returns lives until `epoch` changes.
#pragma once

#include "jit/values/types.h"
#include "plugin/values/metadata_cache.h"

enum {
    INHERITANCE_DEPTH_LIMIT = 256, // a damaged log can have cycles
};

struct type_table {
    struct type_source source; // first, so that its callback can find the table
    struct arena arena;
    struct target_memory memory;
    uint64_t store;
    struct type_log_header header; // its size is what has been read
    uint64_t epoch;                // changes when the runtime has unloaded types
    ARRAY(const struct type_entry *) entries;
    struct map by_handle;
    struct map modules; // by id: a `struct type_module`
    struct metadata_cache metadata;
};

// `store` is the address that `target_create` took. Reads nothing yet.
void type_table_init(struct type_table *table, struct target_memory memory, uint64_t store);
void type_table_deinit(struct type_table *table);

// Reads the types that were loaded since the last call. A damaged log ends at the damage.
struct error *type_table_refresh(struct type_table *table);

// NULL for a handle that is not in the log.
const struct type_entry *type_table_entry(const struct type_table *table, uint64_t handle);

// Also for an array type that is not in the log. Vague unless all of it is known.
const struct type *type_table_type(struct type_table *table, uint64_t handle);

// The handle of an array type's element, or zero.
uint64_t type_table_element(struct type_table *table, uint64_t handle);

// NULL if the module is unknown, or its metadata cannot be had.
const struct metadata *type_table_metadata(struct type_table *table, uint64_t module_id);

// An unsigned integer of at most 8 bytes; zero if it cannot be read.
uint64_t type_table_peek(const struct type_table *table, uint64_t address, size_t size);
