// What objects on the heap tell for good: their class, and their readonly fields. Call these under
// `arena_guard` of the resolver's arena.
#pragma once

#include "plugin/inference/known_value.h"

struct heap_reader {
    // The module's id and the TypeDef of an object's class. False for an array, or if unknown.
    bool (*identify)(void *context, uint64_t object, uint64_t *module_id, uint32_t *token);
    // Reads `size` bytes of the field with this token in this module.
    bool (*read_field)(void *context, uint64_t object, uint64_t module_id, uint32_t token,
                       size_t size, uint64_t *bits);
    void *context;
};

// `address` may be null.
struct known_value known_object_at(struct resolver *resolver, const struct heap_reader *heap,
                                   uint64_t address);

// What `ldfld` with this token of this assembly loads from `object`.
struct known_value known_object_field(struct resolver *resolver, const struct heap_reader *heap,
                                      struct known_value object, struct known_assembly *assembly,
                                      uint32_t token);
