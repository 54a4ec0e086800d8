#include "jit/metadata/names.h"

#include <stdlib.h>

#include "jit/base/memory.h"
#include "jit/metadata/generated_names.h"

enum {
    DECIMAL = 10,
    MOST_ARRAY_DIMENSIONS = 32,
    NESTED_VISIBILITIES = 0x6, // ECMA-335, II.23.1.15
};

static const struct {
    const char *keyword;
    const char *system_name;
} built_in_types[] = {
    [ELEMENT_VOID] = {"void", "Void"},
    [ELEMENT_BOOLEAN] = {"bool", "Boolean"},
    [ELEMENT_CHAR] = {"char", "Char"},
    [ELEMENT_I1] = {"sbyte", "SByte"},
    [ELEMENT_U1] = {"byte", "Byte"},
    [ELEMENT_I2] = {"short", "Int16"},
    [ELEMENT_U2] = {"ushort", "UInt16"},
    [ELEMENT_I4] = {"int", "Int32"},
    [ELEMENT_U4] = {"uint", "UInt32"},
    [ELEMENT_I8] = {"long", "Int64"},
    [ELEMENT_U8] = {"ulong", "UInt64"},
    [ELEMENT_R4] = {"float", "Single"},
    [ELEMENT_R8] = {"double", "Double"},
    [ELEMENT_STRING] = {"string", "String"},
    [ELEMENT_TYPED_REFERENCE] = {"TypedReference", "TypedReference"},
    [ELEMENT_NATIVE_INT] = {"nint", "IntPtr"},
    [ELEMENT_NATIVE_UINT] = {"nuint", "UIntPtr"},
    [ELEMENT_OBJECT] = {"object", "Object"},
};

// A type and those around it, outermost first.
struct type_path {
    const char *name_space;
    uint32_t count;
    struct path_step {
        const char *name; // as in metadata
        struct word stem; // without the "`2"
        uint32_t arity;
    } steps[NESTING_LIMIT];
};

// The generic arguments that are yet to be written, from a list or from a signature.
struct argument_cursor {
    const struct name_scope *scope;
    uint32_t owner; // whose parameters stand in for missing arguments
    struct generic_arguments arguments;
    struct reader *signature;
    uint32_t next;
    uint32_t total;
    unsigned depth;
};

static void write_signature_type(struct writer *text, const struct name_scope *scope,
                                 struct reader *signature, unsigned depth);

struct type_identity names_identify_type(const struct name_source *source, uint32_t token)
{
    const struct metadata *metadata = source->metadata;
    if (!metadata || !metadata_has(metadata, token))
        return source->find_type ? source->find_type(source->context, token)
                                 : (struct type_identity){"", "?", 0};
    if (token_table(token) == TABLE_TYPE_REF) {
        uint32_t scope = metadata_get(metadata, TYPE_REF_SCOPE, token);
        return (struct type_identity){metadata_string(metadata, TYPE_REF_NAMESPACE, token),
                                      metadata_string(metadata, TYPE_REF_NAME, token),
                                      token_table(scope) == TABLE_TYPE_REF ? scope : 0};
    }
    bool is_nested = metadata_get(metadata, TYPE_DEF_FLAGS, token) & NESTED_VISIBILITIES;
    uint32_t nesting = is_nested ? metadata_search(metadata, NESTED_CLASS_NESTED, token, 0) : 0;
    return (struct type_identity){metadata_string(metadata, TYPE_DEF_NAMESPACE, token),
                                  metadata_string(metadata, TYPE_DEF_NAME, token),
                                  metadata_get(metadata, NESTED_CLASS_ENCLOSING, nesting)};
}

enum element_type names_element_type(struct type_identity type)
{
    if (strcmp(type.name_space, "System") != 0)
        return 0;
    for (size_t element = 0; element < COUNT_OF(built_in_types); element++) {
        const char *name = built_in_types[element].system_name;
        if (name && name[0] == type.name[0] && strcmp(name, type.name) == 0)
            return element;
    }
    return strcmp(type.name, "__Canon") == 0 ? ELEMENT_CANONICAL : 0;
}

const char *names_keyword(enum element_type element)
{
    return element < COUNT_OF(built_in_types) ? built_in_types[element].keyword : NULL;
}

static struct path_step split_arity(const char *name)
{
    struct path_step step = {name, {name, strnlen(name, NAME_SIZE_LIMIT)}, 0};
    const char *mark = memrchr(name, '`', step.stem.size);
    char *end = NULL;
    unsigned long arity = mark ? strtoul(mark + 1, &end, DECIMAL) : 0;
    if (arity > 0 && arity <= UINT16_MAX && !*end) {
        step.stem.size = (size_t)(mark - name);
        step.arity = (uint32_t)arity;
    }
    return step;
}

static void find_path(const struct name_source *source, uint32_t token, struct type_path *path)
{
    path->name_space = "";
    path->count = 0;
    while (token && path->count < NESTING_LIMIT) {
        struct type_identity identity = names_identify_type(source, token);
        memmove(path->steps + 1, path->steps, path->count++ * sizeof(*path->steps));
        path->steps[0] = split_arity(identity.name);
        path->name_space = identity.name_space;
        token = identity.enclosing;
    }
}

static uint32_t count_parameters(const struct metadata *metadata, uint32_t owner)
{
    uint32_t count = 0;
    uint32_t row = 0;
    while (metadata && (row = metadata_search(metadata, GENERIC_PARAM_OWNER, owner, row)))
        count++;
    return count;
}

static void write_argument(struct writer *text, const struct metadata *metadata, uint32_t owner,
                           struct generic_arguments arguments, uint32_t index)
{
    if (index < arguments.count && arguments.names[index]) {
        writer_text(text, arguments.names[index]);
        return;
    }
    uint32_t row = 0;
    while (metadata && (row = metadata_search(metadata, GENERIC_PARAM_OWNER, owner, row))) {
        if (metadata_get(metadata, GENERIC_PARAM_NUMBER, row) == index) {
            writer_text(text, metadata_string(metadata, GENERIC_PARAM_NAME, row));
            return;
        }
    }
    writer_u8(text, 'T');
}

static bool is_full(struct writer *text)
{
    if (text->size >= NAME_SIZE_LIMIT && memcmp(text->data + text->size - 3, "...", 3) != 0)
        writer_text(text, "...");
    return text->size >= NAME_SIZE_LIMIT || text->failed;
}

// Takes `count` arguments from the cursor, and writes them between the two `brackets`.
static void write_list(struct writer *text, struct argument_cursor *cursor, uint32_t count,
                       const char *brackets)
{
    writer_u8(text, (uint8_t)brackets[0]);
    for (uint32_t index = 0; index < count && !is_full(text); index++) {
        if (index > 0)
            writer_text(text, ", ");
        if (cursor->signature)
            write_signature_type(text, cursor->scope, cursor->signature, cursor->depth + 1);
        else
            write_argument(text, cursor->scope->source->metadata, cursor->owner, cursor->arguments,
                           cursor->next + index);
    }
    cursor->next += count;
    if (text->size < NAME_SIZE_LIMIT)
        writer_u8(text, (uint8_t)brackets[1]);
}

static void write_arguments(struct writer *text, struct argument_cursor *cursor, uint32_t count)
{
    if (count > cursor->total - cursor->next)
        count = cursor->total - cursor->next;
    if (count > 0)
        write_list(text, cursor, count, "<>");
}

// The innermost type takes whatever arguments are left, as not every compiler marks the arity.
static void write_steps(struct writer *text, const struct type_path *path, uint32_t count,
                        struct argument_cursor *cursor)
{
    for (uint32_t index = 0; index < count && !is_full(text); index++) {
        struct word stem = generated_type_as_written(path->steps[index].stem);
        if (index > 0)
            writer_u8(text, '.');
        writer_bytes(text, stem.start, stem.size);
        write_arguments(text, cursor,
                        index + 1 == path->count ? UINT32_MAX : path->steps[index].arity);
    }
}

static void write_short_type(struct writer *text, const struct name_source *source, uint32_t token,
                             struct argument_cursor *cursor)
{
    struct type_path path;
    find_path(source, token, &path);
    bool is_plain = path.count == 1 && !cursor->total;
    struct type_identity type = {is_plain ? path.name_space : "",
                                 is_plain ? path.steps[0].name : ""};
    enum element_type element = names_element_type(type);
    if (element && element != ELEMENT_CANONICAL)
        writer_text(text, built_in_types[element].keyword);
    else if (strcmp(type.name, "Decimal") == 0 && strcmp(type.name_space, "System") == 0)
        writer_text(text, "decimal");
    else
        write_steps(text, &path, path.count, cursor);
}

static struct argument_cursor list_cursor(const struct name_scope *scope, uint32_t owner,
                                          struct generic_arguments arguments)
{
    uint32_t total =
        arguments.count ? arguments.count : count_parameters(scope->source->metadata, owner);
    return (struct argument_cursor){scope, owner, arguments, .total = total};
}

void names_write_type(struct writer *text, const struct name_source *source, uint32_t token,
                      struct generic_arguments arguments)
{
    struct name_scope scope = {.source = source};
    struct argument_cursor cursor = list_cursor(&scope, token, arguments);
    write_short_type(text, source, token, &cursor);
}

void names_write_array_suffix(struct writer *text, uint32_t rank)
{
    writer_u8(text, '[');
    for (uint32_t dimension = 1; dimension < rank && dimension < MOST_ARRAY_DIMENSIONS; dimension++)
        writer_u8(text, ',');
    writer_u8(text, ']');
}

static void write_named_type(struct writer *text, struct argument_cursor *cursor,
                             enum element_type element)
{
    struct reader *signature = cursor->signature;
    bool is_generic = element == ELEMENT_GENERIC_INSTANCE;
    if (is_generic)
        element = signature_element(signature);
    struct name_source source = *cursor->scope->source;
    uint32_t token = 0;
    if (element == ELEMENT_RUNTIME_TYPE) {
        uint64_t handle = reader_u64(signature);
        if (handle && source.find_runtime_type)
            token = source.find_runtime_type(source.context, handle, &source);
    } else {
        token = signature_token(signature);
    }
    if (is_generic)
        cursor->total = signature_unsigned(signature);
    if (token_table(token) == TABLE_TYPE_SPEC && source.metadata) {
        struct reader spec =
            reader_at(metadata_blob(source.metadata, TYPE_SPEC_SIGNATURE, token), 0);
        write_signature_type(text, cursor->scope, &spec, cursor->depth + 1);
    } else if (token) {
        write_short_type(text, &source, token, cursor);
    } else {
        writer_u8(text, '?');
        write_arguments(text, cursor, UINT32_MAX);
    }
}

// C# puts the return type last.
static void write_function_pointer(struct writer *text, struct argument_cursor *cursor)
{
    uint32_t count = signature_method(cursor->signature).parameter_count;
    struct reader return_type = *cursor->signature;
    signature_skip_type(cursor->signature);
    writer_text(text, "delegate*<");
    for (; count > 0 && !cursor->signature->failed; count--) {
        write_signature_type(text, cursor->scope, cursor->signature, cursor->depth + 1);
        writer_text(text, ", ");
    }
    write_signature_type(text, cursor->scope, &return_type, cursor->depth + 1);
    writer_u8(text, '>');
}

static void write_signature_type(struct writer *text, const struct name_scope *scope,
                                 struct reader *signature, unsigned depth)
{
    signature->failed |= depth > SIGNATURE_DEPTH_LIMIT || is_full(text);
    const struct name_source *source = scope->source;
    struct argument_cursor cursor = {scope, .signature = signature, .depth = depth};
    enum element_type element = signature_element(signature);
    switch (element) {
    case ELEMENT_VALUE_TYPE:
    case ELEMENT_CLASS:
    case ELEMENT_GENERIC_INSTANCE:
    case ELEMENT_RUNTIME_TYPE:
        write_named_type(text, &cursor, element);
        return;
    case ELEMENT_TYPE_PARAMETER:
        write_argument(text, source->metadata, scope->type, scope->instantiation.type,
                       signature_unsigned(signature));
        return;
    case ELEMENT_METHOD_PARAMETER:
        write_argument(text, source->metadata, scope->method, scope->instantiation.method,
                       signature_unsigned(signature));
        return;
    case ELEMENT_BYREF:
        writer_text(text, "ref ");
        write_signature_type(text, scope, signature, depth + 1);
        return;
    case ELEMENT_POINTER:
        write_signature_type(text, scope, signature, depth + 1);
        writer_u8(text, '*');
        return;
    case ELEMENT_VECTOR:
    case ELEMENT_ARRAY:
        write_signature_type(text, scope, signature, depth + 1);
        names_write_array_suffix(text,
                                 element == ELEMENT_ARRAY ? signature_array_shape(signature) : 1);
        return;
    case ELEMENT_FUNCTION_POINTER:
        write_function_pointer(text, &cursor);
        return;
    default:
        if (element > ELEMENT_OBJECT || !built_in_types[element].keyword)
            break;
        writer_text(text, built_in_types[element].keyword);
        return;
    }
    signature->failed = true;
    if (!is_full(text))
        writer_u8(text, '?');
}

void names_write_signature_type(struct writer *text, const struct name_scope *scope,
                                struct reader *signature)
{
    write_signature_type(text, scope, signature, 0);
}

static void write_namespace(struct writer *text, const struct type_path *path)
{
    writer_text(text, path->name_space);
    if (*path->name_space)
        writer_u8(text, '.');
}

// The generated types that end a path, and the method that they were made for.
struct generated_tail {
    uint32_t first_step;
    enum generated_type innermost;
    struct word origin;
};

static struct generated_tail find_generated_tail(const struct type_path *path)
{
    struct generated_tail tail = {path->count, GENERATED_NONE, {"", 0}};
    for (; tail.first_step > 1; tail.first_step--) {
        struct word origin;
        enum generated_type kind =
            generated_type_classify(path->steps[tail.first_step - 1].stem, &origin);
        if (kind == GENERATED_NONE)
            break;
        if (tail.innermost == GENERATED_NONE)
            tail.innermost = kind;
        if (!tail.origin.size)
            tail.origin = origin;
    }
    return tail;
}

// A generated type has the generic parameters of its origin, so they are written on that method.
static void write_generated_member(struct writer *text, struct generated_tail tail,
                                   struct word name, struct argument_cursor *type_arguments)
{
    struct writer_room room;
    AUTO_WRITER struct writer suffix = writer_in(&room);
    write_arguments(&suffix, type_arguments, UINT32_MAX);
    const char *generic_suffix = suffix.size ? writer_as_string(&suffix) : "";
    text->failed |= suffix.failed;
    if (text->failed)
        return;
    if (!tail.origin.size) {
        generated_write_method(text, name, generic_suffix);
        return;
    }
    size_t start = text->size;
    generated_write_method(text, tail.origin, generic_suffix);
    // A type's name has dashes for the dots of an explicit interface implementation.
    for (size_t index = start; index < text->size; index++)
        if (text->data[index] == '-')
            text->data[index] = '.';
    if (tail.innermost != GENERATED_STATE_MACHINE || strcmp(name.start, "MoveNext") != 0) {
        writer_u8(text, '.');
        generated_write_method(text, name, "");
    }
}

static void write_display(struct writer *text, const struct name_scope *scope,
                          const struct type_path *path, const char *method_name,
                          uint32_t generic_count)
{
    struct word name = {method_name, strlen(method_name)};
    struct generated_tail tail = find_generated_tail(path);
    // A closure's own constructors belong to no method that the author wrote.
    if (tail.innermost == GENERATED_CLOSURE && !tail.origin.size && method_name[0] == '.')
        tail = (struct generated_tail){path->count, GENERATED_NONE, tail.origin};

    struct argument_cursor arguments = list_cursor(scope, scope->type, scope->instantiation.type);
    write_namespace(text, path);
    write_steps(text, path, tail.first_step, &arguments);
    if (path->count > 0)
        writer_u8(text, '.');
    write_generated_member(text, tail, name, &arguments);
    if (!generic_count)
        return;
    arguments = list_cursor(scope, scope->method, scope->instantiation.method);
    write_arguments(text, &arguments, UINT32_MAX);
}

static void write_parameters(struct writer *text, const struct name_scope *scope,
                             struct bytes signature)
{
    struct reader reader = reader_at(signature, 0);
    uint32_t count = signature_method(&reader).parameter_count;
    signature_skip_type(&reader);
    struct argument_cursor cursor = {scope, .signature = &reader};
    write_list(text, &cursor, count, "()");
}

static const char *take_text(struct writer *text, struct arena *arena)
{
    const char *written = writer_as_string(text);
    const char *copy = written ? arena_copy(arena, written, text->size + 1) : NULL;
    writer_clear(text);
    return copy;
}

struct error *names_describe_method(const struct name_scope *scope, const char *name,
                                    struct bytes signature, struct arena *arena,
                                    struct method *method)
{
    struct type_path path;
    find_path(scope->source, scope->type, &path);
    struct writer_room room;
    AUTO_WRITER struct writer text = writer_in(&room);
    write_namespace(&text, &path);
    for (uint32_t index = 0; index < path.count; index++) {
        if (index > 0)
            writer_u8(&text, '.');
        writer_text(&text, path.steps[index].name);
    }
    method->type = take_text(&text, arena);
    struct reader header = reader_at(signature, 0);
    write_display(&text, scope, &path, name,
                  scope->instantiation.method.count + signature_method(&header).generic_count);
    method->display = take_text(&text, arena);
    write_parameters(&text, scope, signature);
    method->parameters = take_text(&text, arena);
    method->name = arena_copy_string(arena, name);
    bool is_whole = method->type && method->display && method->parameters && method->name;
    return is_whole ? NULL : &error_no_memory;
}
