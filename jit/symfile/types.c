#include "jit/symfile/types.h"

#include <libdwarf/dwarf.h>
#include <xxhash.h>

enum {
    BOUND_BITS = 32,
};

static const struct value_type index_type = {VALUE_SIGNED, BOUND_SIZE, .name = "int"};

const char *type_tag(struct arena *arena, const char *name)
{
    return strchr(name, '.') ? name : arena_format(arena, "global.%s", name);
}

static uint32_t begin_entry(struct type_writer *writer, enum abbreviation abbreviation)
{
    uint32_t offset = (uint32_t)(writer->out->size - writer->unit_offset);
    writer_u8(writer->out, abbreviation);
    return offset;
}

uint32_t type_writer_begin_named(struct type_writer *writer, enum abbreviation abbreviation,
                                 const char *name)
{
    uint32_t offset = begin_entry(writer, abbreviation);
    writer_u32(writer->out, string_pool_add(writer->strings, name));
    return offset;
}

uint32_t type_writer_begin_derived(struct type_writer *writer, enum abbreviation abbreviation,
                                   uint32_t target)
{
    uint32_t offset = begin_entry(writer, abbreviation);
    writer_uleb(writer->out, target);
    return offset;
}

uint32_t type_writer_alias(struct type_writer *writer, const char *name, uint32_t target)
{
    uint32_t offset = type_writer_begin_named(writer, ALIAS, name);
    writer_uleb(writer->out, target);
    return offset;
}

static uint32_t write_primitive(struct type_writer *writer, const struct value_type *type)
{
    static const uint8_t encodings[] = {
        [VALUE_BOOLEAN] = DW_ATE_boolean, [VALUE_CHARACTER] = DW_ATE_UTF,
        [VALUE_SIGNED] = DW_ATE_signed,   [VALUE_UNSIGNED] = DW_ATE_unsigned,
        [VALUE_FLOAT] = DW_ATE_float,
    };
    // GDB knows UTF-16 by this name, and `(char *)` keeps the meaning that it has in C.
    uint32_t offset = type_writer_begin_named(
        writer, PRIMITIVE, type->kind == VALUE_CHARACTER ? "char16_t" : type->name);
    writer_uleb(writer->out, type->size);
    writer_u8(writer->out, encodings[type->kind]);
    return offset;
}

// No expression here reaches 128 bytes, so its length takes one.
static size_t begin_expression(struct writer *out)
{
    writer_u8(out, 0);
    return out->size;
}

static void end_expression(struct writer *out, size_t start)
{
    if (!out->failed)
        out->data[start - 1] = (uint8_t)(out->size - start);
}

static void push_address(struct writer *out, uint32_t offset)
{
    writer_u8(out, DW_OP_push_object_address);
    writer_u8(out, DW_OP_plus_uconst);
    writer_uleb(out, offset);
}

static void read_bound(struct writer *out)
{
    writer_bytes(out, (uint8_t[]){DW_OP_deref_size, BOUND_SIZE}, 2);
}

static void push_bound(struct type_writer *writer, uint32_t rank, uint32_t dimension, bool is_lower)
{
    struct writer *out = writer->out;
    uint32_t offset = array_bound_offset(&writer->arrays, rank, dimension, is_lower);
    if (writer->arrays.bounds_pointer) {
        push_address(out, writer->arrays.bounds_pointer);
        writer_bytes(out, (uint8_t[]){DW_OP_deref, DW_OP_plus_uconst}, 2);
        writer_uleb(out, offset);
    } else {
        push_address(out, writer->arrays.items + offset);
    }
    read_bound(out);
    static const uint8_t extend_sign[] = {DW_OP_const1u, BOUND_BITS, DW_OP_shl,
                                          DW_OP_const1u, BOUND_BITS, DW_OP_shra};
    if (is_lower)
        writer_bytes(out, extend_sign, sizeof(extend_sign));
}

static void write_bounded_dimension(struct type_writer *writer, uint32_t index, uint32_t rank,
                                    uint32_t dimension)
{
    struct writer *out = writer->out;
    type_writer_begin_derived(writer, BOUNDED_DIMENSION, index);
    size_t start = begin_expression(out);
    push_bound(writer, rank, dimension, true);
    end_expression(out, start);

    start = begin_expression(out);
    push_bound(writer, rank, dimension, true);
    push_bound(writer, rank, dimension, false);
    writer_bytes(out, (uint8_t[]){DW_OP_plus, DW_OP_lit1, DW_OP_minus}, 3);
    end_expression(out, start);
}

// A reference, so that `values[2]` is an item. It is of the rvalue kind because GDB reads the
// bounds behind the other kind at once, and so fails on a variable that is null.
static uint32_t write_array(struct type_writer *writer, const struct value_type *type)
{
    struct writer *out = writer->out;
    uint32_t index = type->rank ? type_writer_add(writer, &index_type) : 0;
    uint32_t array =
        type_writer_begin_derived(writer, MANAGED_ARRAY, type_writer_add(writer, type->element));
    uint32_t bounds_size = writer->arrays.bounds_pointer ? 0 : 2 * BOUND_SIZE * type->rank;
    size_t start = begin_expression(out);
    push_address(out, writer->arrays.items + bounds_size);
    end_expression(out, start);

    for (uint32_t dimension = 0; dimension < type->rank; dimension++)
        write_bounded_dimension(writer, index, type->rank, dimension);
    if (!type->rank) {
        begin_entry(writer, DIMENSION);
        start = begin_expression(out);
        push_address(out, writer->arrays.length);
        read_bound(out);
        end_expression(out, start);
    }
    writer_u8(out, 0);

    return type_writer_begin_derived(writer, ARRAY_REFERENCE,
                                     type_writer_alias(writer, type->name, array));
}

static uint32_t write_declaration(struct type_writer *writer, const struct value_type *type)
{
    return type_writer_begin_named(writer, STRUCT_DECLARATION,
                                   type_tag(writer->offsets.arena, type->name));
}

static uint32_t write_type(struct type_writer *writer, const struct value_type *type)
{
    switch (type->kind) {
    case VALUE_UNKNOWN:
        return write_declaration(writer, type);
    case VALUE_STRUCT:
        // It may be an enum, and GDB converts one to a number only if it has to look it up first.
        return type_writer_alias(writer, type_tag(writer->offsets.arena, type->name),
                                 write_declaration(writer, type));
    case VALUE_CLASS:
        return type_writer_begin_derived(writer, POINTER, write_declaration(writer, type));
    case VALUE_ARRAY:
        return write_array(writer, type);
    case VALUE_POINTER:
    case VALUE_BY_REFERENCE: {
        if (type->element->kind == VALUE_UNKNOWN)
            return begin_entry(writer, VOID_POINTER);
        // GDB follows one reference, but not two in a row.
        bool is_pointer = type->kind == VALUE_POINTER || type->element->kind == VALUE_ARRAY;
        return type_writer_begin_derived(writer, is_pointer ? POINTER : REFERENCE,
                                         type_writer_add(writer, type->element));
    }
    default:
        return write_primitive(writer, type);
    }
}

uint32_t type_writer_add(struct type_writer *writer, const struct value_type *type)
{
    uint64_t key = XXH3_64bits_withSeed(type->name, strlen(type->name), type->kind) | 1;
    const struct map_entry *known = map_find(&writer->offsets, key);
    if (known)
        return (uint32_t)known->value;
    uint32_t offset = write_type(writer, type);
    map_insert(&writer->offsets, key)->value = offset;
    return offset;
}
