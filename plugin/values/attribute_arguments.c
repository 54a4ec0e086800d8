#include "plugin/values/attribute_arguments.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BLOB_PROLOGUE = 1,
    NULL_STRING = 0xff,
    NAMED_FIELD = 0x53,
    NAMED_PROPERTY = 0x54,
    NESTED_VALUE_LIMIT = 32,
};

// What a blob has for a type, beside the element types.
enum {
    SERIALIZED_TYPE = 0x50,
    SERIALIZED_OBJECT = 0x51,
    SERIALIZED_ENUM = 0x55,
};

#define NULL_ARRAY UINT32_MAX
#define TYPE_TYPE_NAME "System.Type"

struct argument_type {
    const struct value_type *value; // an enum's is a struct
    const char *assembly;           // of the enum, or of an array's enum
};

struct decoder {
    struct json *json;
    const struct enum_search *enums;
    struct arena *arena;
    struct reader blob;
};

static void write_value(struct decoder *decoder, const char *key, struct argument_type type,
                        unsigned depth);

// NULL for a null one.
static char *read_string(struct decoder *decoder)
{
    struct reader *blob = &decoder->blob;
    if (reader_remaining(blob) && blob->bytes.data[blob->offset] == NULL_STRING) {
        reader_u8(blob);
        return NULL;
    }
    struct bytes text = reader_bytes(blob, signature_unsigned(blob));
    return arena_format(decoder->arena, "%.*s", (int)text.size,
                        text.size ? (const char *)text.data : "");
}

static const struct value_type *create_type(struct decoder *decoder, struct value_type type)
{
    return arena_copy(decoder->arena, &type, sizeof(type));
}

// "Shop.Order+State, Shop, Version=1.0.0.0"
static struct argument_type read_enum_type(struct decoder *decoder)
{
    char *rest = read_string(decoder);
    char *name = rest ? strsep(&rest, ",") : "";
    for (char *plus = name; (plus = strchr(plus, '+'));)
        *plus = '.';
    const char *assembly = rest ? strsep(&rest, ",") : "";
    return (struct argument_type){
        create_type(decoder, (struct value_type){VALUE_STRUCT, .name = name}),
        assembly + strspn(assembly, " ")};
}

static struct argument_type read_type(struct decoder *decoder, bool may_be_array)
{
    uint8_t element = reader_u8(&decoder->blob);
    if (element == SERIALIZED_ENUM)
        return read_enum_type(decoder);
    if (element == SERIALIZED_TYPE)
        return (struct argument_type){
            create_type(decoder, (struct value_type){VALUE_CLASS, .name = TYPE_TYPE_NAME})};
    if (element != ELEMENT_VECTOR || !may_be_array)
        return (struct argument_type){&type_of_element(decoder->arena, element == SERIALIZED_OBJECT
                                                                           ? ELEMENT_OBJECT
                                                                           : element)
                                           ->value};
    struct argument_type type = read_type(decoder, false);
    type.value = create_type(decoder, (struct value_type){VALUE_ARRAY, .element = type.value});
    return type;
}

static void write_integer(struct json *json, const char *key, const struct value_type *type,
                          int64_t value)
{
    if (type->kind == VALUE_SIGNED)
        json_signed(json, key, value);
    else
        json_unsigned(json, key, (uint64_t)value);
}

// The double that has the fewest digits which give this float: 0.1, and not 0.10000000149.
static double widen(float value)
{
    char text[sizeof("-1.23456789e-38")];
    for (int digits = 1; digits <= FLT_DECIMAL_DIG; digits++) {
        (void)snprintf(text, sizeof(text), "%.*g", digits, value);
        if (strtof(text, NULL) == value)
            break;
    }
    return strtod(text, NULL);
}

static void write_real(struct json *json, const char *key, double value)
{
    if (isfinite(value)) {
        json_double(json, key, value);
        return;
    }
    json_begin_object(json, key);
    json_string(json, "real", isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
    json_end_object(json);
}

static void write_primitive(struct decoder *decoder, const char *key, const struct value_type *type)
{
    struct json *json = decoder->json;
    union {
        int64_t integer;
        char16_t character;
        float single;
        double real;
    } value = {integer_read(&decoder->blob, type)};
    if (decoder->blob.failed)
        return;
    if (type->kind == VALUE_BOOLEAN) {
        json_bool(json, key, value.integer);
    } else if (type->kind == VALUE_CHARACTER) {
        json_begin_object(json, key);
        json_utf16(json, "char", &value.character, 1);
        json_end_object(json);
    } else if (type->kind == VALUE_FLOAT) {
        write_real(json, key, type->size == sizeof(float) ? widen(value.single) : value.real);
    } else {
        write_integer(json, key, type, value.integer);
    }
}

// The constant with this value, or else the single flags that make it up; none if they do not.
static void write_constant_names(struct json *json, const struct enum_description *enumeration,
                                 int64_t value)
{
    const struct enum_constant *exact = NULL;
    uint64_t covered = 0;
    for (uint32_t index = enumeration->count; index-- > 0;) {
        const struct enum_constant *constant = &enumeration->constants[index];
        exact = constant->value == value ? constant : exact;
        if (__builtin_popcountll(constant->value) == 1)
            covered |= constant->value & value;
    }
    json_begin_array(json, "names");
    if (exact)
        json_string(json, NULL, exact->name);
    covered = !exact && covered == (uint64_t)value ? covered : 0;
    for (uint32_t index = 0; index < enumeration->count; index++) {
        uint64_t flag = enumeration->constants[index].value;
        if (__builtin_popcountll(flag) == 1 && covered & flag) {
            json_string(json, NULL, enumeration->constants[index].name);
            covered &= ~flag;
        }
    }
    json_end_array(json);
}

static void write_enum(struct decoder *decoder, const char *key, const char *name,
                       const struct enum_description *enumeration)
{
    const struct type *underlying = enumeration->underlying_type;
    decoder->blob.failed |= !underlying || !underlying->value.size;
    int64_t value = decoder->blob.failed ? 0 : integer_read(&decoder->blob, &underlying->value);
    if (decoder->blob.failed)
        return;
    json_begin_object(decoder->json, key);
    json_string(decoder->json, "enum", name);
    write_integer(decoder->json, "value", &underlying->value, value);
    write_constant_names(decoder->json, enumeration, value);
    json_end_object(decoder->json);
}

static void write_array(struct decoder *decoder, const char *key, struct argument_type type,
                        unsigned depth)
{
    uint32_t count = reader_u32(&decoder->blob);
    if (count == NULL_ARRAY) {
        json_null(decoder->json, key);
        return;
    }
    type.value = type.value->element;
    json_begin_array(decoder->json, key);
    for (; count > 0 && !decoder->blob.failed; count--)
        write_value(decoder, NULL, type, depth + 1);
    json_end_array(decoder->json);
}

static void write_reference(struct decoder *decoder, const char *key, const char *type,
                            unsigned depth)
{
    if (strcmp(type, OBJECT_TYPE_NAME) == 0) {
        write_value(decoder, key, read_type(decoder, true), depth + 1);
        return;
    }
    bool is_type = strcmp(type, TYPE_TYPE_NAME) == 0;
    decoder->blob.failed |= !is_type && strcmp(type, STRING_TYPE_NAME) != 0;
    const char *text = read_string(decoder);
    if (decoder->blob.failed)
        return;
    if (is_type && text) {
        json_begin_object(decoder->json, key);
        json_string(decoder->json, "typeof", text);
        json_end_object(decoder->json);
    } else {
        json_string(decoder->json, key, text);
    }
}

// After a failure it writes nothing.
static void write_value(struct decoder *decoder, const char *key, struct argument_type type,
                        unsigned depth)
{
    enum value_kind kind = type.value->kind;
    decoder->blob.failed |= depth > NESTED_VALUE_LIMIT || !reader_remaining(&decoder->blob);
    if (decoder->blob.failed)
        return;
    if (type.value->size) {
        write_primitive(decoder, key, type.value);
    } else if (kind == VALUE_STRUCT) {
        struct enum_description enumeration =
            enum_search_find(decoder->enums, type.value->name, type.assembly);
        write_enum(decoder, key, type.value->name, &enumeration);
    } else if (kind == VALUE_ARRAY) {
        write_array(decoder, key, type, depth);
    } else if (kind == VALUE_CLASS) {
        write_reference(decoder, key, type.value->name, depth);
    } else {
        decoder->blob.failed = true;
    }
}

static void write_positional(struct decoder *decoder, struct type_list type_arguments,
                             struct bytes signature)
{
    struct signature_context context = {decoder->enums->home, type_arguments};
    struct reader reader = reader_at(signature, 0);
    uint32_t count = signature_method(&reader).parameter_count;
    signature_skip_type(&reader);
    json_begin_array(decoder->json, "arguments");
    for (; count > 0 && !decoder->blob.failed; count--) {
        const struct type *type = type_from_signature(decoder->arena, &context, &reader);
        const struct type *named = type_element(type) ? type_element(type) : type;
        write_value(decoder, NULL,
                    (struct argument_type){&type->value,
                                           enum_search_assembly_of(context.metadata, named->token)},
                    0);
    }
    json_end_array(decoder->json);
}

static void write_named(struct decoder *decoder)
{
    json_begin_object(decoder->json, "named");
    for (uint32_t count = reader_u16(&decoder->blob); count > 0 && !decoder->blob.failed; count--) {
        uint8_t kind = reader_u8(&decoder->blob);
        struct argument_type type = read_type(decoder, true);
        const char *name = read_string(decoder);
        decoder->blob.failed |= !name || (kind != NAMED_FIELD && kind != NAMED_PROPERTY);
        write_value(decoder, name, type, 0);
    }
    json_end_object(decoder->json);
}

void attribute_arguments_write(struct json *json, const struct enum_search *enums,
                               struct type_list type_arguments, struct bytes signature,
                               struct bytes blob)
{
    static const uint8_t no_arguments[] = {BLOB_PROLOGUE, 0, 0, 0};
    if (!blob.size)
        blob = (struct bytes){no_arguments, sizeof(no_arguments)};
    struct decoder decoder = {json, enums, enums->arena, reader_at(blob, 0)};
    decoder.blob.failed |= reader_u16(&decoder.blob) != BLOB_PROLOGUE;
    write_positional(&decoder, type_arguments, signature);
    write_named(&decoder);
    json_bool(json, "complete", !decoder.blob.failed);
}
