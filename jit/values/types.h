// Types from signatures and from a runtime's handles. Both ways give one type the same name, and
// that name is all that joins a variable to its fields. Call these under `arena_guard`.
#pragma once

#include "jit/base/map.h"
#include "jit/metadata/names.h"
#include "jit/metadata/signature.h"
#include "jit/values/type_entry.h"

#define OBJECT_TYPE_NAME "System.Object"
#define STRING_TYPE_NAME "System.String"
#define ENUM_TYPE_NAME "System.Enum"
#define EXCEPTION_TYPE_NAME "System.Exception"
#define COLLECTION_TYPE_NAME "System.Collections.ObjectModel.ReadOnlyCollection`1"
#define AGGREGATE_TYPE_NAME "System.AggregateException"

struct type_list {
    const struct type *const *items;
    uint32_t count;
};

struct type {
    struct value_type value;
    const char *definition; // of a struct or a class, as in `struct type_entry`
    uint32_t token;         // if a signature named it: in the metadata of that signature
    struct type_list arguments;
    bool is_shared; // stands for several types, as in shared generic code
    bool is_vague;  // some part of it is unknown, so its name may be another type's too
};

// Of an array, a pointer or a reference that was made here; otherwise NULL.
static inline const struct type *type_element(const struct type *type)
{
    return (const struct type *)type->value.element;
}

extern const struct type type_unknown;
extern const struct type type_any_reference; // what shared code has for a generic parameter

// "Shop.Box`1.Item", for a TypeDef or a TypeRef.
const char *type_definition_name(struct arena *arena, const struct name_source *source,
                                 uint32_t token);

// As a C# programmer would put it: "string" for "System.String".
const char *type_spelling(const struct value_type *type);

// A primitive, `string` or `object`; otherwise unknown.
const struct type *type_of_element(struct arena *arena, enum element_type element);
const struct type *type_wrap(struct arena *arena, enum value_kind kind, const struct type *element,
                             uint32_t rank);

// The instantiation whose layout and code this one shares; itself if there is no other.
const struct type *type_shared(struct arena *arena, const struct type *type);

// What can be shown of a variable or a field: any vague reference is at least an object.
const struct type *type_certain(struct arena *arena, const struct type *type);

struct signature_context {
    const struct metadata *metadata;
    struct type_list type_arguments;
    struct type_list method_arguments;
};

const struct type *type_from_signature(struct arena *arena, const struct signature_context *context,
                                       struct reader *signature);

// ECMA-335, II.23.1.5
enum {
    FIELD_STATIC = 0x10
};

const struct type *type_of_field(struct arena *arena, const struct signature_context *context,
                                 uint32_t token);

// A way to ask about handles. `identify` need not set an entry's size and fields.
struct type_source {
    bool (*identify)(struct type_source *source, uint64_t handle, struct type_entry *entry);
    struct arena *arena;
    struct map known; // starts zeroed
};

const struct type *type_from_handle(struct type_source *source, uint64_t handle);
struct type_list types_from_handles(struct type_source *source, const uint64_t *handles,
                                    uint32_t count);
