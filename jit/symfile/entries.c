// .debug_info and .debug_ranges. The language is C and the names are flat, because
// then GDB takes `Program..ctor` and `List<int>.Add` as they are typed.
#include <libdwarf/dwarf.h>

#include "jit/symfile/scopes.h"
#include "jit/symfile/variables.h"

static void write_name(struct unit *unit, const char *name)
{
    writer_u32(&unit->symfile->info, string_pool_add(&unit->symfile->strings, name));
}

static void write_extent(struct unit *unit, uint32_t start, uint32_t end)
{
    writer_u64(&unit->symfile->info, unit->record->code_start + start);
    writer_uleb(&unit->symfile->info, end - start);
}

// File 0 and line 0 mean none.
static void write_position(struct unit *unit, struct source_position position)
{
    bool is_known = unit->has_lines && position_is_known(position);
    writer_uleb(&unit->symfile->info, is_known ? unit_file_number(unit, position.file) : 0);
    writer_uleb(&unit->symfile->info, is_known ? position.line : 0);
}

static void write_unit_entry(struct unit *unit)
{
    struct writer *out = &unit->symfile->info;
    const struct inline_node *root = &unit->record->nodes[0];
    bool has_file = unit->has_lines && position_is_known(root->opening);
    writer_u8(out, unit->has_lines ? UNIT_WITH_LINES : UNIT);
    write_name(unit, has_file ? root->opening.file : NO_SOURCE_FILE);
    writer_u8(out, DW_LANG_C99);
    write_extent(unit, 0, unit->record->code_size);
    if (unit->has_lines)
        writer_u32(out, symfile_offset(unit->symfile, SECTION_LINES));
}

// GDB's index knows a unit's inlinees only by these entries. Gives their offsets, by method id.
static struct map write_inlined_methods(struct unit *unit, const struct scope *scopes,
                                        size_t unit_offset)
{
    struct writer *out = &unit->symfile->info;
    struct map origins = {.arena = unit->arena};
    for (uint32_t index = 1; index < unit->record->node_count; index++) {
        const struct inline_node *node = &unit->record->nodes[index];
        if (!scopes[scope_of_node(unit->record, index)].first_range)
            continue;
        struct map_entry *origin = map_insert(&origins, node->method->id);
        if (origin->value)
            continue;
        origin->value = out->size - unit_offset;
        writer_u8(out, INLINED_METHOD);
        write_name(unit, node->method->display);
        write_position(unit, node->opening);
        writer_u8(out, DW_INL_inlined);
    }
    return origins;
}

static void write_ranges(struct writer *out, const struct scope_range *range)
{
    for (; range; range = range->next) {
        writer_u64(out, range->start);
        writer_u64(out, range->end);
    }
    writer_u64(out, 0);
    writer_u64(out, 0);
}

static void write_scope(struct unit *unit, const struct scope *scope, const struct map *origins)
{
    struct writer *out = &unit->symfile->info;
    const struct scope_range *range = scope->first_range;
    if (scope->node) {
        const struct inline_node *node = &unit->record->nodes[scope->node];
        writer_u8(out, range->next ? SCATTERED_COPY : INLINED_COPY);
        writer_u32(out, (uint32_t)map_find(origins, node->method->id)->value);
        write_position(unit, node->call_site.position);
    } else {
        writer_u8(out, range->next ? SCATTERED_BLOCK : BLOCK);
    }
    if (range->next) {
        writer_u32(out, symfile_offset(unit->symfile, SECTION_RANGES));
        write_ranges(&unit->symfile->ranges, range);
    } else {
        write_extent(unit, range->start, range->end);
    }
}

// GDB drops a block that declares nothing. No command lists a type among a frame's variables.
static void write_placeholder(struct unit *unit)
{
    writer_u8(&unit->symfile->info, VOID_ALIAS);
    write_name(unit, "<line>");
}

// Depth first, without recursion: this runs on the stack of whichever thread compiled the method.
static void write_scopes(struct unit *unit, struct scope *scopes, const struct map *origins,
                         size_t unit_offset)
{
    struct variable_entries variables = unit_begin_variables(unit, unit_offset);
    unit_write_variables(unit, &variables, 0);
    for (uint32_t scope = 0; scope != NO_NODE;) {
        uint32_t child = scopes[scope].first_child;
        if (child) {
            scopes[scope].first_child = scopes[child].next_sibling;
            write_scope(unit, &scopes[child], origins);
            if (child < scope_count(unit->record))
                unit_write_variables(unit, &variables, child);
            else
                write_placeholder(unit);
            scope = child;
        } else {
            writer_u8(&unit->symfile->info, 0);
            scope = scope ? scopes[scope].parent : NO_NODE;
        }
    }
}

uint32_t unit_write_entries(struct unit *unit)
{
    struct writer *out = &unit->symfile->info;
    const struct record *record = unit->record;
    size_t unit_offset = out->size;
    size_t start = unit_header_begin(out);
    uint32_t unit_entry = symfile_offset(unit->symfile, SECTION_INFO);
    write_unit_entry(unit);

    struct scope *scopes = scopes_of(unit->arena, record);
    struct map origins = write_inlined_methods(unit, scopes, unit_offset);
    writer_u8(out, METHOD);
    write_name(unit, record->nodes[0].method->display);
    write_position(unit, record->nodes[0].opening);
    write_extent(unit, 0, record->code_size);
    write_scopes(unit, scopes, &origins, unit_offset);

    writer_u8(out, 0);
    length_end(out, start);
    return unit_entry;
}
