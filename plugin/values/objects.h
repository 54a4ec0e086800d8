// What an object on the managed heap really is, read from its memory.
#pragma once

#include "plugin/analysis/json.h"
#include "plugin/values/type_table.h"

// The handle of the object's type; zero if no object of a known type is at `address`.
uint64_t object_type_handle(struct type_table *table, uint64_t address);

// The length of an array or a string, whose type the caller has checked.
uint32_t object_array_length(const struct type_table *table, uint64_t address);
uint32_t object_string_length(const struct type_table *table, uint64_t address);

struct array_shape {
    uint64_t items; // their address
    uint32_t dimension_count;
    struct array_dimension {
        uint32_t length;
        int32_t lower_bound;
    } dimensions[RANK_LIMIT];
};

// `rank` is that of the array's type. A plain array has one dimension.
struct array_shape object_array_shape(const struct type_table *table, uint64_t address,
                                      uint32_t rank);

// Writes the `Exception` of gdbscripts/jitlens/objects.py, or null if there is none at `address`.
void exception_write(struct json *json, const char *key, struct type_table *table,
                     uint64_t address);
