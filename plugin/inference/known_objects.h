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

struct known_field {
    struct known_assembly *home; // NULL if it cannot be found
    uint32_t token;
};

struct known_field known_field_find(struct resolver *resolver, struct known_assembly *assembly,
                                    uint32_t token);
bool known_field_is_readonly(struct known_field field);
struct reader known_field_type(struct known_field field);

// Of a class, an interface or a delegate; not of an array.
bool known_type_is_reference(struct reader type);

// `address` may be null.
struct known_value known_object_at(struct resolver *resolver, const struct heap_reader *heap,
                                   uint64_t address);

// What `ldfld` with this token of this assembly loads from `object`.
struct known_value known_object_field(struct resolver *resolver, const struct heap_reader *heap,
                                      struct known_value object, struct known_assembly *assembly,
                                      uint32_t token);
