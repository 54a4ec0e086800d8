#include "jit/values/types.h"

#include <stdlib.h>

#include "jit/base/memory.h"

enum {
    DECIMAL = 10,
};

#define ANY_REFERENCE_NAME "System.__Canon"

const struct type type_unknown = {.value = {.kind = VALUE_UNKNOWN, .name = "?"}, .is_vague = true};

const struct type type_any_reference = {
    .value = {.kind = VALUE_CLASS, .name = ANY_REFERENCE_NAME},
    .definition = ANY_REFERENCE_NAME,
    .is_shared = true,
};

static const struct {
    enum value_kind kind;
    uint8_t size;
} primitives[] = {
    [ELEMENT_BOOLEAN] = {VALUE_BOOLEAN, 1},   [ELEMENT_CHAR] = {VALUE_CHARACTER, 2},
    [ELEMENT_I1] = {VALUE_SIGNED, 1},         [ELEMENT_U1] = {VALUE_UNSIGNED, 1},
    [ELEMENT_I2] = {VALUE_SIGNED, 2},         [ELEMENT_U2] = {VALUE_UNSIGNED, 2},
    [ELEMENT_I4] = {VALUE_SIGNED, 4},         [ELEMENT_U4] = {VALUE_UNSIGNED, 4},
    [ELEMENT_I8] = {VALUE_SIGNED, 8},         [ELEMENT_U8] = {VALUE_UNSIGNED, 8},
    [ELEMENT_R4] = {VALUE_FLOAT, 4},          [ELEMENT_R8] = {VALUE_FLOAT, 8},
    [ELEMENT_NATIVE_INT] = {VALUE_SIGNED, 8}, [ELEMENT_NATIVE_UINT] = {VALUE_UNSIGNED, 8},
};

// A name in the making. One that would pass the limit is of no use, so it is only marked.
struct name {
    size_t size;
    bool is_too_long;
    char text[NAME_SIZE_LIMIT];
};

static void name_init(struct name *name)
{
    name->size = 0;
    name->is_too_long = false;
}

static void append_bytes(struct name *name, const char *text, size_t size)
{
    name->is_too_long |= size >= sizeof(name->text) - name->size;
    if (name->is_too_long)
        return;
    memcpy(name->text + name->size, text, size);
    name->size += size;
}

// Inlined, its bound would draw a false warning about short literals.
__attribute__((noipa)) static void append(struct name *name, const char *text)
{
    append_bytes(name, text, strnlen(text, NAME_SIZE_LIMIT));
}

static const char *name_keep(struct arena *arena, struct name *name)
{
    name->text[name->size] = '\0';
    return arena_copy(arena, name->text, name->size + 1);
}

const char *type_definition_name(struct arena *arena, const struct name_source *source,
                                 uint32_t token)
{
    const char *steps[NESTING_LIMIT];
    size_t count = 0;
    struct type_identity identity = {"", "?", token};
    do {
        identity = names_identify_type(source, identity.enclosing);
        steps[count++] = identity.name;
    } while (identity.enclosing && count < NESTING_LIMIT);

    struct name name;
    name_init(&name);
    append(&name, identity.name_space);
    while (count-- > 0) {
        append(&name, name.size ? "." : "");
        append(&name, steps[count]);
    }
    return name.size && !name.is_too_long ? name_keep(arena, &name) : "?";
}

static enum element_type element_named(const char *definition)
{
    static const char prefix[] = "System.";
    return strncmp(definition, prefix, strlen(prefix)) == 0
               ? names_element_type((struct type_identity){"System", definition + strlen(prefix)})
               : 0;
}

const char *type_spelling(const struct value_type *type)
{
    const char *keyword = names_keyword(element_named(type->name));
    return keyword ? keyword : type->name;
}

static bool is_primitive(enum element_type element)
{
    return element < COUNT_OF(primitives) && primitives[element].size;
}

static struct type *create(struct arena *arena, enum value_kind kind, const char *name)
{
    struct type *type = ARENA_NEW(arena, struct type, 1);
    type->value = (struct value_type){.kind = kind, .name = name};
    type->definition = name;
    return type;
}

static struct type *create_primitive(struct arena *arena, enum element_type element)
{
    struct type *type = create(arena, primitives[element].kind, names_keyword(element));
    type->value.size = primitives[element].size;
    return type;
}

const struct type *type_of_element(struct arena *arena, enum element_type element)
{
    if (element == ELEMENT_STRING || element == ELEMENT_OBJECT)
        return create(arena, VALUE_CLASS,
                      element == ELEMENT_STRING ? STRING_TYPE_NAME : OBJECT_TYPE_NAME);
    return is_primitive(element) ? create_primitive(arena, element) : &type_unknown;
}

static void append_arguments(struct name *name, struct type_list *rest, unsigned long count)
{
    for (unsigned long index = 0; index < count && rest->count; index++) {
        append(name, index ? ", " : "<");
        append(name, type_spelling(&rest->items[0]->value));
        *rest = (struct type_list){rest->items + 1, rest->count - 1};
        append(name, index + 1 == count || !rest->count ? ">" : "");
    }
}

// NULL if it is too long. Not every compiler marks the arity, so the end takes what is left.
static const char *instance_name(struct arena *arena, const char *definition, struct type_list rest)
{
    struct name name;
    name_init(&name);
    for (const char *mark; (mark = strchr(definition, '`'));) {
        append_bytes(&name, definition, (size_t)(mark - definition));
        append_arguments(&name, &rest, strtoul(mark + 1, (char **)&definition, DECIMAL));
    }
    append(&name, definition);
    append_arguments(&name, &rest, rest.count);
    return name.is_too_long ? NULL : name_keep(arena, &name);
}

static struct type *instantiate(struct arena *arena, enum value_kind kind, const char *definition,
                                struct type_list arguments)
{
    struct type *type = create(arena, kind, definition);
    type->arguments = arguments;
    type->is_vague = strcmp(definition, "?") == 0;
    for (uint32_t index = 0; index < arguments.count; index++) {
        type->is_shared |= arguments.items[index]->is_shared;
        type->is_vague |= arguments.items[index]->is_vague;
    }
    const char *name = arguments.count ? instance_name(arena, definition, arguments) : definition;
    type->value.name = name ? name : definition;
    type->is_vague |= !name;
    return type;
}

// Arguments may repeat at every level, but the limit on names ends that before it gets costly.
static struct type_list share_arguments(struct arena *arena, struct type_list arguments)
{
    const struct type **shared = ARENA_NEW(arena, const struct type *, arguments.count);
    for (uint32_t index = 0; index < arguments.count; index++) {
        const struct type *argument = arguments.items[index];
        enum value_kind kind = argument->value.kind;
        shared[index] = kind == VALUE_CLASS || kind == VALUE_ARRAY ? &type_any_reference
                                                                   : type_shared(arena, argument);
    }
    return (struct type_list){shared, arguments.count};
}

const struct type *type_shared(struct arena *arena, const struct type *type)
{
    if (!type->arguments.count || type->is_shared || type->is_vague)
        return type;
    const struct type *shared = instantiate(arena, type->value.kind, type->definition,
                                            share_arguments(arena, type->arguments));
    return shared->is_shared ? shared : type;
}

// A runtime never loads a type that is shared in part, so such a one gets the wholly shared name.
static struct type *define(struct arena *arena, enum value_kind kind, const char *definition,
                           struct type_list arguments)
{
    enum element_type element = element_named(definition);
    if (is_primitive(element))
        return create_primitive(arena, element);
    if (element == ELEMENT_CANONICAL)
        return arena_copy(arena, &type_any_reference, sizeof(type_any_reference));
    for (uint32_t index = 0; index < arguments.count; index++) {
        if (arguments.items[index]->is_shared)
            return instantiate(arena, kind, definition, share_arguments(arena, arguments));
    }
    return instantiate(arena, kind, definition, arguments);
}

static struct type *wrap(struct arena *arena, enum value_kind kind, const struct type *element,
                         uint32_t rank)
{
    struct name name;
    name_init(&name);
    append(&name, kind == VALUE_BY_REFERENCE ? "ref " : "");
    append(&name, type_spelling(&element->value));
    append(&name, kind == VALUE_POINTER ? "*" : kind == VALUE_ARRAY ? "[" : "");
    for (uint32_t dimension = 1; dimension < rank; dimension++)
        append(&name, ",");
    append(&name, kind != VALUE_ARRAY ? "" : rank == 1 ? "*]" : "]");
    struct type *type = create(arena, kind, name_keep(arena, &name));
    type->value.rank = (uint8_t)rank;
    type->value.element = &element->value;
    type->is_shared = element->is_shared;
    type->is_vague = element->is_vague || name.is_too_long;
    return type;
}

const struct type *type_wrap(struct arena *arena, enum value_kind kind, const struct type *element,
                             uint32_t rank)
{
    size_t depth = 1;
    for (const struct value_type *inner = &element->value; inner; inner = inner->element)
        depth++;
    return rank > RANK_LIMIT || depth > TYPE_DEPTH_LIMIT ? &type_unknown
                                                         : wrap(arena, kind, element, rank);
}

const struct type *type_certain(struct arena *arena, const struct type *type)
{
    enum value_kind kind = type->value.kind;
    if (!type->is_vague)
        return type;
    if (kind == VALUE_CLASS || kind == VALUE_ARRAY)
        return type_of_element(arena, ELEMENT_OBJECT);
    return kind == VALUE_STRUCT || kind == VALUE_UNKNOWN
               ? &type_unknown
               : type_wrap(arena, VALUE_POINTER, &type_unknown, 0);
}

static const struct type *read_type(struct arena *arena, const struct signature_context *context,
                                    struct reader *signature, unsigned depth);

static const struct type *read_named(struct arena *arena, const struct signature_context *context,
                                     struct reader *signature, enum element_type element,
                                     unsigned depth)
{
    bool is_generic = element == ELEMENT_GENERIC_INSTANCE;
    if (is_generic)
        element = signature_element(signature);
    uint32_t token = signature_token(signature);
    uint32_t count = is_generic ? signature_unsigned(signature) : 0;
    signature->failed |= count > reader_remaining(signature);
    if (signature->failed)
        return &type_unknown;
    const struct type **arguments = ARENA_NEW(arena, const struct type *, count);
    for (uint32_t index = 0; index < count; index++)
        arguments[index] = read_type(arena, context, signature, depth + 1);
    struct name_source source = {.metadata = context->metadata};
    struct type *type =
        define(arena, element == ELEMENT_VALUE_TYPE ? VALUE_STRUCT : VALUE_CLASS,
               type_definition_name(arena, &source, token), (struct type_list){arguments, count});
    type->token = token;
    return type;
}

static const struct type *read_parameter(struct type_list arguments, struct reader *signature)
{
    uint32_t index = signature_unsigned(signature);
    return index < arguments.count ? arguments.items[index] : &type_unknown;
}

static const struct type *read_type(struct arena *arena, const struct signature_context *context,
                                    struct reader *signature, unsigned depth)
{
    struct reader start = *signature;
    signature->failed |= depth > TYPE_DEPTH_LIMIT;
    enum element_type element = signature_element(signature);
    if (signature->failed)
        return &type_unknown;
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUE_TYPE:
    case ELEMENT_GENERIC_INSTANCE:
        return read_named(arena, context, signature, element, depth);
    case ELEMENT_TYPE_PARAMETER:
        return read_parameter(context->type_arguments, signature);
    case ELEMENT_METHOD_PARAMETER:
        return read_parameter(context->method_arguments, signature);
    case ELEMENT_POINTER:
    case ELEMENT_BYREF:
    case ELEMENT_VECTOR:
    case ELEMENT_ARRAY: {
        const struct type *inner = read_type(arena, context, signature, depth + 1);
        enum value_kind kind = element == ELEMENT_POINTER ? VALUE_POINTER
                               : element == ELEMENT_BYREF ? VALUE_BY_REFERENCE
                                                          : VALUE_ARRAY;
        return type_wrap(arena, kind, inner,
                         element == ELEMENT_ARRAY ? signature_array_shape(signature) : 0);
    }
    case ELEMENT_TYPED_REFERENCE:
        return create(arena, VALUE_STRUCT, "System.TypedReference");
    case ELEMENT_FUNCTION_POINTER:
        *signature = start;
        signature_skip_type(signature);
        return type_wrap(arena, VALUE_POINTER, &type_unknown, 0);
    default:
        return type_of_element(arena, element);
    }
}

const struct type *type_from_signature(struct arena *arena, const struct signature_context *context,
                                       struct reader *signature)
{
    const struct type *type = read_type(arena, context, signature, 0);
    return signature->failed ? &type_unknown : type;
}

const struct type *type_of_field(struct arena *arena, const struct signature_context *context,
                                 uint32_t token)
{
    struct reader signature =
        reader_at(metadata_blob(context->metadata, FIELD_SIGNATURE, token), 0);
    reader_u8(&signature); // FIELD
    return type_from_signature(arena, context, &signature);
}

// ECMA-335, II.13: System.Enum is itself a class.
static enum value_kind kind_of(struct type_source *source, const struct type_entry *entry)
{
    struct type_entry parent;
    if (!entry->parent || strcmp(entry->definition, ENUM_TYPE_NAME) == 0)
        return VALUE_CLASS;
    if (!source->identify(source, entry->parent, &parent))
        return VALUE_UNKNOWN;
    bool is_struct = strcmp(parent.definition, "System.ValueType") == 0 ||
                     strcmp(parent.definition, ENUM_TYPE_NAME) == 0;
    return is_struct ? VALUE_STRUCT : VALUE_CLASS;
}

static const struct type *resolve(struct type_source *source, uint64_t handle, unsigned depth);

static struct type_list resolve_all(struct type_source *source, const uint64_t *handles,
                                    uint32_t count, unsigned depth)
{
    const struct type **types = ARENA_NEW(source->arena, const struct type *, count);
    for (uint32_t index = 0; index < count; index++)
        types[index] = resolve(source, handles[index], depth);
    return (struct type_list){types, count};
}

static const struct type *resolve_entry(struct type_source *source, const struct type_entry *entry,
                                        unsigned depth)
{
    struct type_list arguments =
        resolve_all(source, entry->arguments, entry->argument_count, depth + 1);
    if (type_entry_is_array(entry))
        return type_wrap(source->arena, VALUE_ARRAY, arguments.items[0], entry->rank);
    enum value_kind kind = kind_of(source, entry);
    if (kind == VALUE_UNKNOWN)
        return &type_unknown;
    return define(source->arena, kind, entry->definition, arguments);
}

static const struct type *resolve(struct type_source *source, uint64_t handle, unsigned depth)
{
    if (!handle || depth > TYPE_DEPTH_LIMIT)
        return &type_unknown;
    source->known.arena = source->arena;
    struct map_entry *known = map_insert(&source->known, handle);
    if (known->pointer)
        return known->pointer;
    known->pointer = (void *)&type_unknown; // for a damaged log, in which a type contains itself
    struct type_entry entry;
    if (!source->identify(source, handle, &entry))
        return &type_unknown;
    const struct type *type = resolve_entry(source, &entry, depth);
    map_find(&source->known, handle)->pointer = (void *)type;
    return type;
}

const struct type *type_from_handle(struct type_source *source, uint64_t handle)
{
    return resolve(source, handle, 0);
}

struct type_list types_from_handles(struct type_source *source, const uint64_t *handles,
                                    uint32_t count)
{
    return resolve_all(source, handles, count, 0);
}
