#include "plugin/values/type_units.h"

#include <libdwarf/dwarf.h>

#include "jit/symfile/types.h"
#include "jit/symfile/unit.h"

#define UNIT_NAME "<managed types>"

static uint32_t write_inline_array(struct type_writer *writer, const struct type *element,
                                   uint32_t count)
{
    uint32_t offset =
        type_writer_begin_derived(writer, INLINE_ARRAY, type_writer_add(writer, &element->value));
    writer_u8(writer->out, INLINE_DIMENSION);
    writer_uleb(writer->out, count);
    writer_u8(writer->out, 0);
    return offset;
}

// A string's characters and the items of a `fixed` buffer go on past the field that is declared.
static uint32_t write_field_type(struct type_writer *writer,
                                 const struct type_definition *definition,
                                 const struct field *field)
{
    uint8_t size = field->type->value.size;
    if (size && strcmp(field->name, "FixedElementField") == 0)
        return write_inline_array(writer, field->type, (definition->size - field->offset) / size);
    if (field->offset == definition->size && field->type->value.kind == VALUE_CHARACTER)
        return write_inline_array(writer, field->type, 0);
    return type_writer_add(writer, &field->type->value);
}

static uint32_t write_struct(struct type_writer *writer, const struct type_definition *definition)
{
    const struct field_list *fields = &definition->fields;
    uint32_t *types = ARENA_NEW(writer->offsets.arena, uint32_t, fields->count);
    for (uint32_t index = 0; index < fields->count; index++)
        types[index] = write_field_type(writer, definition, &fields->items[index]);
    uint32_t offset = type_writer_begin_named(writer, STRUCT_DEFINITION, definition->tag);
    writer_uleb(writer->out, definition->size);
    for (uint32_t index = 0; index < fields->count; index++) {
        type_writer_begin_named(writer, MEMBER, fields->items[index].name);
        writer_uleb(writer->out, types[index]);
        writer_uleb(writer->out, fields->items[index].offset);
    }
    writer_u8(writer->out, 0);
    return offset;
}

// A constant has its type's name too. On its own, `None` would be whichever GDB finds first.
static uint32_t write_enum(struct type_writer *writer, const struct type_definition *definition)
{
    const struct enum_description *enumeration = &definition->enumeration;
    uint32_t underlying = type_writer_add(writer, &enumeration->underlying_type->value);
    uint32_t offset = type_writer_begin_named(writer, ENUM_DEFINITION, definition->tag);
    writer_uleb(writer->out, enumeration->underlying_type->value.size);
    writer_uleb(writer->out, underlying);
    for (uint32_t index = 0; index < enumeration->count; index++) {
        const struct enum_constant *constant = &enumeration->constants[index];
        type_writer_begin_named(writer, ENUMERATOR,
                                arena_format(writer->offsets.arena, "%s.%s",
                                             definition->type->value.name, constant->name));
        writer_sleb(writer->out, constant->value);
    }
    writer_u8(writer->out, 0);
    return offset;
}

void type_unit_write(struct symfile *symfile, struct arena *arena,
                     const struct object_layout *layout, const struct type_definition *definition)
{
    struct writer *out = &symfile->info;
    struct type_writer writer = {out, &symfile->strings, out->size, layout->arrays,
                                 .offsets.arena = arena};
    size_t start = unit_header_begin(out);
    type_writer_begin_named(&writer, TYPE_UNIT, UNIT_NAME);
    writer_u8(out, DW_LANG_C99);
    uint32_t defined = definition->enumeration.underlying_type ? write_enum(&writer, definition)
                                                               : write_struct(&writer, definition);
    // For casts: ('Shop.Order' *) item.
    type_writer_alias(&writer, definition->tag, defined);
    writer_u8(out, 0);
    length_end(out, start);
}
