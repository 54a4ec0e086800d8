// .debug_abbrev, .debug_info and .debug_ranges. The language is C and the names are flat, because
// then GDB takes `Program..ctor` and `List<int>.Add` as they are typed.
#include <libdwarf/dwarf.h>

#include "jit/base/memory.h"
#include "jit/symfile/scopes.h"
#include "jit/symfile/unit.h"

enum abbreviation {
    WITHDRAWN_UNIT = ABBREVIATION_WITHDRAWN_UNIT,
    UNIT,
    UNIT_WITH_LINES,
    METHOD,
    INLINED_METHOD,
    INLINED_COPY,
    SCATTERED_COPY,
};

enum {
    MOST_ATTRIBUTES = 8
};

#define NAME                                                                                       \
    {                                                                                              \
        DW_AT_name, DW_FORM_strp                                                                   \
    }
#define EXTENT                                                                                     \
    {DW_AT_low_pc, DW_FORM_addr},                                                                  \
    {                                                                                              \
        DW_AT_high_pc, DW_FORM_udata                                                               \
    }
#define LANGUAGE                                                                                   \
    {                                                                                              \
        DW_AT_language, DW_FORM_data1                                                              \
    }
#define EXTERNAL                                                                                   \
    {                                                                                              \
        DW_AT_external, DW_FORM_flag_present                                                       \
    }
#define DECLARED                                                                                   \
    {DW_AT_decl_file, DW_FORM_udata},                                                              \
    {                                                                                              \
        DW_AT_decl_line, DW_FORM_udata                                                             \
    }
#define ORIGIN                                                                                     \
    {                                                                                              \
        DW_AT_abstract_origin, DW_FORM_ref4                                                        \
    }
#define CALLED                                                                                     \
    {DW_AT_call_file, DW_FORM_udata},                                                              \
    {                                                                                              \
        DW_AT_call_line, DW_FORM_udata                                                             \
    }

static const struct {
    uint8_t tag;
    bool has_children;
    uint8_t attributes[MOST_ATTRIBUTES][2];
} abbreviations[] = {
    [WITHDRAWN_UNIT] = {DW_TAG_compile_unit, false, {{0}}},
    [UNIT] = {DW_TAG_compile_unit, true, {NAME, LANGUAGE, EXTENT}},
    [UNIT_WITH_LINES] = {DW_TAG_compile_unit,
                         true,
                         {NAME, LANGUAGE, EXTENT, {DW_AT_stmt_list, DW_FORM_sec_offset}}},
    [METHOD] = {DW_TAG_subprogram, true, {NAME, EXTERNAL, DECLARED, EXTENT}},
    [INLINED_METHOD] = {DW_TAG_subprogram,
                        false,
                        {NAME, EXTERNAL, DECLARED, {DW_AT_inline, DW_FORM_data1}}},
    [INLINED_COPY] = {DW_TAG_inlined_subroutine, true, {ORIGIN, CALLED, EXTENT}},
    [SCATTERED_COPY] = {DW_TAG_inlined_subroutine,
                        true,
                        {ORIGIN, CALLED, {DW_AT_ranges, DW_FORM_sec_offset}}},
};

void write_abbreviations(struct writer *out)
{
    for (size_t code = 1; code < COUNT_OF(abbreviations); code++) {
        writer_uleb(out, code);
        writer_uleb(out, abbreviations[code].tag);
        writer_u8(out, abbreviations[code].has_children);
        for (const uint8_t(*pair)[2] = abbreviations[code].attributes; (*pair)[0]; pair++)
            writer_bytes(out, *pair, sizeof(*pair));
        writer_u16(out, 0);
    }
    writer_u8(out, 0);
}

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
        writer_u32(out, (uint32_t)unit->symfile->lines.size);
}

// GDB's index knows a unit's inlinees only by these entries. Gives their offsets, by method id.
static struct map write_inlined_methods(struct unit *unit, const struct scope *scopes,
                                        size_t unit_offset)
{
    struct writer *out = &unit->symfile->info;
    struct map origins = {.arena = unit->arena};
    for (uint32_t index = 1; index < unit->record->node_count; index++) {
        const struct inline_node *node = &unit->record->nodes[index];
        if (!scopes[index].first_range)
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

static void write_copy(struct unit *unit, const struct inline_node *node,
                       const struct scope_range *range, const struct map *origins)
{
    struct writer *out = &unit->symfile->info;
    writer_u8(out, range->next ? SCATTERED_COPY : INLINED_COPY);
    writer_u32(out, (uint32_t)map_find(origins, node->method->id)->value);
    write_position(unit, node->call_site.position);
    if (range->next) {
        writer_u32(out, (uint32_t)unit->symfile->ranges.size);
        write_ranges(&unit->symfile->ranges, range);
    } else {
        write_extent(unit, range->start, range->end);
    }
}

// Depth first, without recursion: this runs on the stack of whichever thread compiled the method.
static void write_copies(struct unit *unit, struct scope *scopes, const struct map *origins)
{
    const struct inline_node *nodes = unit->record->nodes;
    for (uint32_t node = 0; node != NO_NODE;) {
        uint32_t child = scopes[node].first_child;
        if (child) {
            scopes[node].first_child = scopes[child].next_sibling;
            write_copy(unit, &nodes[child], scopes[child].first_range, origins);
            node = child;
        } else {
            writer_u8(&unit->symfile->info, 0);
            node = nodes[node].call_site.node;
        }
    }
}

uint32_t unit_write_entries(struct unit *unit)
{
    struct writer *out = &unit->symfile->info;
    const struct record *record = unit->record;
    size_t unit_offset = out->size;
    size_t start = length_begin(out);
    writer_u16(out, DWARF_VERSION);
    writer_u32(out, 0); // the offset of the abbreviations
    writer_u8(out, sizeof(uint64_t));
    uint32_t unit_entry = (uint32_t)out->size;
    write_unit_entry(unit);

    struct scope *scopes = scopes_of(unit->arena, record);
    struct map origins = write_inlined_methods(unit, scopes, unit_offset);
    writer_u8(out, METHOD);
    write_name(unit, record->nodes[0].method->display);
    write_position(unit, record->nodes[0].opening);
    write_extent(unit, 0, record->code_size);
    write_copies(unit, scopes, &origins);

    writer_u8(out, 0);
    length_end(out, start);
    return unit_entry;
}
