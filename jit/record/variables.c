#include "jit/record/variables.h"

#include "jit/base/search.h"
#include "jit/record/registers.h"

uint32_t variables_block_at(const struct variables *variables, uint32_t il_offset)
{
    if (variables->block_count <= 1)
        return 0;
    uint32_t started =
        COUNT_LEADING(at, variables->block_count, variables->blocks[at].il_start <= il_offset);
    uint32_t block = started ? started - 1 : 0;
    while (block && il_offset >= variables->blocks[block].il_end)
        block = variables->blocks[block].parent;
    return block;
}

static bool blocks_form_a_tree(const struct variables *variables)
{
    for (uint32_t index = 1; index < variables->block_count; index++) {
        uint32_t depth = 0;
        for (uint32_t block = index; block; block = variables->blocks[block].parent) {
            if (variables->blocks[block].parent >= block || ++depth > BLOCK_DEPTH_LIMIT)
                return false;
        }
    }
    return true;
}

static bool type_is_in_range(const struct value_type *type)
{
    for (uint32_t depth = 0; type && depth < TYPE_DEPTH_LIMIT; depth++, type = type->element) {
        if (type->kind > VALUE_BY_REFERENCE || type->rank > RANK_LIMIT)
            return false;
        if (type->kind == VALUE_UNKNOWN || type->kind == VALUE_STRUCT || type->kind == VALUE_CLASS)
            return true;
        if (!value_kind_has_element(type->kind))
            return type->size <= sizeof(uint64_t) && __builtin_popcount(type->size) == 1;
    }
    return false;
}

static bool location_is_in_range(const struct location *location, uint32_t code_size)
{
    bool is_address = location->is_in_memory || location->hop_count;
    return location->start < location->end && location->end <= code_size &&
           location->dwarf_register < (is_address ? DWARF_RIP : DWARF_XMM0 + XMM_REGISTER_COUNT);
}

bool variables_are_in_range(const struct variables *variables, uint32_t node_count,
                            uint32_t code_size)
{
    for (uint32_t index = 0; index < variables->count; index++) {
        const struct variable *variable = &variables->items[index];
        if (variable->node >= node_count || variable->block >= variables->block_count ||
            !type_is_in_range(variable->type))
            return false;
        for (uint32_t which = 0; which < variable->location_count; which++) {
            if (!location_is_in_range(&variable->locations[which], code_size))
                return false;
        }
    }
    return blocks_form_a_tree(variables);
}
