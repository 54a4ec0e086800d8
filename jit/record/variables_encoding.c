#include "jit/record/variables_encoding.h"

enum location_bit {
    LOCATION_REGISTER_MASK = 0x3f,
    LOCATION_IS_IN_MEMORY = 1 << 6,
    LOCATION_HAS_HOPS = 1 << 7,
};

static void put_type(struct writer *out, struct string_pool *strings, const struct value_type *type)
{
    writer_u8(out, type->kind);
    writer_u8(out, type->kind == VALUE_ARRAY ? type->rank : type->size);
    writer_uleb(out, string_pool_add(strings, type->name));
    if (value_kind_has_element(type->kind))
        put_type(out, strings, type->element);
}

static void put_location(struct writer *out, const struct location *location)
{
    writer_uleb(out, location->start);
    writer_uleb(out, location->end - location->start);
    writer_u8(out, location->dwarf_register | (location->is_in_memory ? LOCATION_IS_IN_MEMORY : 0) |
                       (location->hop_count ? LOCATION_HAS_HOPS : 0));
    if (location->is_in_memory)
        writer_sleb(out, location->offset);
    if (location->hop_count)
        writer_u8(out, location->hop_count);
    for (uint32_t index = 0; index < location->hop_count; index++)
        writer_uleb(out, location->hops[index]);
}

void variables_encode(struct writer *out, struct string_pool *strings,
                      const struct variables *variables)
{
    writer_uleb(out, variables->count);
    if (!variables->count)
        return;
    writer_bytes(out, &variables->arrays, sizeof(variables->arrays));
    writer_uleb(out, variables->block_count - 1);
    for (uint32_t index = 1; index < variables->block_count; index++) {
        const struct block *block = &variables->blocks[index];
        writer_uleb(out, block->parent);
        writer_uleb(out, block->il_start);
        writer_uleb(out, block->il_end);
    }
    for (uint32_t index = 0; index < variables->count; index++) {
        const struct variable *variable = &variables->items[index];
        writer_uleb(out, string_pool_add(strings, variable->name));
        put_type(out, strings, variable->type);
        writer_uleb(out, variable->node);
        writer_uleb(out, variable->block);
        writer_u8(out, variable->is_argument);
        writer_uleb(out, variable->location_count);
        for (uint32_t which = 0; which < variable->location_count; which++)
            put_location(out, &variable->locations[which]);
    }
}

static const char *get_string(struct reader *in, struct bytes strings)
{
    struct reader text = reader_at(strings, reader_uleb(in));
    const char *string = reader_string(&text);
    in->failed |= text.failed;
    return string;
}

static const struct value_type *get_type(struct reader *in, struct bytes strings,
                                         struct arena *arena, unsigned depth)
{
    struct value_type *type = ARENA_NEW(arena, struct value_type, 1);
    type->kind = reader_u8(in);
    *(type->kind == VALUE_ARRAY ? &type->rank : &type->size) = reader_u8(in);
    type->name = get_string(in, strings);
    if (value_kind_has_element(type->kind) && depth < TYPE_DEPTH_LIMIT)
        type->element = get_type(in, strings, arena, depth + 1);
    return type;
}

static struct location get_location(struct reader *in)
{
    struct location location = {.start = (uint32_t)reader_uleb(in)};
    location.end = location.start + (uint32_t)reader_uleb(in);
    uint8_t bits = reader_u8(in);
    location.dwarf_register = bits & LOCATION_REGISTER_MASK;
    location.is_in_memory = bits & LOCATION_IS_IN_MEMORY;
    location.offset = location.is_in_memory ? (int32_t)reader_sleb(in) : 0;
    location.hop_count = bits & LOCATION_HAS_HOPS ? reader_u8(in) : 0;
    in->failed |= location.hop_count > HOP_LIMIT;
    for (uint32_t index = 0; index < location.hop_count && !in->failed; index++)
        location.hops[index] = (uint32_t)reader_uleb(in);
    return location;
}

static struct variable get_variable(struct reader *in, struct bytes strings, struct arena *arena)
{
    struct variable variable = {.name = get_string(in, strings)};
    variable.type = get_type(in, strings, arena, 1);
    variable.node = (uint32_t)reader_uleb(in);
    variable.block = (uint32_t)reader_uleb(in);
    variable.is_argument = reader_u8(in);
    variable.location_count = reader_count(in);
    struct location *locations = ARENA_NEW(arena, struct location, variable.location_count);
    for (uint32_t index = 0; index < variable.location_count; index++)
        locations[index] = get_location(in);
    variable.locations = locations;
    return variable;
}

struct variables variables_decode(struct reader *in, struct bytes strings, struct arena *arena)
{
    struct variables variables = {.count = reader_count(in)};
    if (!variables.count)
        return variables;
    variables.arrays.length = reader_u8(in);
    variables.arrays.items = reader_u8(in);
    variables.arrays.bounds_pointer = reader_u8(in);

    variables.block_count = reader_count(in) + 1;
    struct block *blocks = ARENA_NEW(arena, struct block, variables.block_count);
    for (uint32_t index = 1; index < variables.block_count; index++) {
        blocks[index].parent = (uint32_t)reader_uleb(in);
        blocks[index].il_start = (uint32_t)reader_uleb(in);
        blocks[index].il_end = (uint32_t)reader_uleb(in);
    }
    variables.blocks = blocks;

    struct variable *items = ARENA_NEW(arena, struct variable, variables.count);
    for (uint32_t index = 0; index < variables.count; index++)
        items[index] = get_variable(in, strings, arena);
    variables.items = items;
    return variables;
}
