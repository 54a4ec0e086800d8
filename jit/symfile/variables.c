#include "jit/symfile/variables.h"

#include <libdwarf/dwarf.h>

#include "jit/symfile/scopes.h"
#include "jit/symfile/types.h"

struct variable_entries unit_begin_variables(struct unit *unit, size_t unit_offset)
{
    const struct variables *variables = &unit->record->variables;
    if (!variables->count)
        return (struct variable_entries){0};
    struct variable_entries entries = {
        .types = ARENA_NEW(unit->arena, uint32_t, variables->count),
        .first = ARENA_NEW(unit->arena, uint32_t, scope_count(unit->record)),
        .next = ARENA_NEW(unit->arena, uint32_t, variables->count),
    };
    struct type_writer types = {&unit->symfile->info, &unit->symfile->strings, unit_offset,
                                variables->arrays, .offsets.arena = unit->arena};
    for (uint32_t index = variables->count; index-- > 0;) {
        const struct variable *variable = &variables->items[index];
        if (*variable->name == *CURRENT_EXCEPTION_NAME &&
            strcmp(variable->name, CURRENT_EXCEPTION_NAME) == 0)
            continue;
        uint32_t scope =
            variable->node ? scope_of_node(unit->record, variable->node) : variable->block;
        entries.types[index] = type_writer_add(&types, variable->type);
        entries.next[index] = entries.first[scope];
        entries.first[scope] = index + 1;
    }
    return entries;
}

static void write_expression(struct writer *out, const struct location *location)
{
    if (!location->is_in_memory && !location->hop_count) {
        writer_u8(out, DW_OP_regx);
        writer_uleb(out, location->dwarf_register);
        return;
    }
    writer_u8(out, DW_OP_breg0 + location->dwarf_register);
    writer_sleb(out, location->is_in_memory ? location->offset : 0);
    for (uint32_t index = 0; index < location->hop_count; index++) {
        if (index || location->is_in_memory)
            writer_u8(out, DW_OP_deref);
        writer_u8(out, DW_OP_plus_uconst);
        writer_uleb(out, location->hops[index]);
    }
}

static void write_locations(struct writer *out, const struct variable *variable)
{
    for (uint32_t index = 0; index < variable->location_count; index++) {
        const struct location *location = &variable->locations[index];
        writer_u64(out, location->start);
        writer_u64(out, location->end);
        writer_u16(out, 0);
        size_t start = out->size;
        write_expression(out, location);
        if (!out->failed)
            out->data[start - sizeof(uint16_t)] = (uint8_t)(out->size - start);
    }
    writer_u64(out, 0);
    writer_u64(out, 0);
}

void unit_write_variables(struct unit *unit, const struct variable_entries *entries, uint32_t scope)
{
    struct symfile *symfile = unit->symfile;
    uint32_t number = entries->first ? entries->first[scope] : 0;
    for (; number; number = entries->next[number - 1]) {
        const struct variable *variable = &unit->record->variables.items[number - 1];
        // Given no list at all, GDB 18 looks for the bounds of an array at address zero.
        bool has_list = variable->location_count || variable->type->element;
        if (has_list)
            writer_u8(&symfile->info, variable->is_argument ? ARGUMENT : LOCAL);
        else
            writer_u8(&symfile->info, variable->is_argument ? ARGUMENT_NOWHERE : LOCAL_NOWHERE);
        writer_u32(&symfile->info, string_pool_add(&symfile->strings, variable->name));
        writer_uleb(&symfile->info, entries->types[number - 1]);
        if (has_list) {
            writer_u32(&symfile->info, symfile_offset(symfile, SECTION_LOCATIONS));
            write_locations(&symfile->locations, variable);
        }
    }
}
