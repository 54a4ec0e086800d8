// Paints each span with the innermost DIE whose ranges hold it, and compares the chains.
#include "jit/record/encoding.h"
#include "plugin/target/verify/witness.h"

struct copy {
    const struct copy *parent; // NULL when that is the root
    const char *name;
    Dwarf_Unsigned file;
    Dwarf_Unsigned line;
    uint32_t node; // that it has been matched with, or zero
};

struct painting {
    struct witness *witness;
    struct copy **owners; // of each span
};

// Whose the spans of a range must be, and whose they become.
struct coat {
    const struct copy *under;
    struct copy *over;
};

static struct error *get_attribute(struct witness *witness, Dwarf_Die die, Dwarf_Half name,
                                   Dwarf_Unsigned *value)
{
    Dwarf_Attribute attribute;
    TRY_READ(witness, dwarf_attr, die, name, &attribute);
    if (name == DW_AT_abstract_origin || name == DW_AT_ranges)
        TRY_READ(witness, dwarf_global_formref, attribute, value);
    else
        TRY_READ(witness, dwarf_formudata, attribute, value);
    dwarf_dealloc_attribute(attribute);
    return NULL;
}

static struct error *get_extent(struct witness *witness, Dwarf_Die die, Dwarf_Addr *start,
                                Dwarf_Addr *end)
{
    TRY_READ(witness, dwarf_lowpc, die, start);
    TRY_READ(witness, dwarf_highpc_b, die, end, &(Dwarf_Half){0}, &(enum Dwarf_Form_Class){0});
    *start -= witness->record->code_start;
    *end += *start;
    return NULL;
}

static struct error *require_whole_extent(struct witness *witness, Dwarf_Die die)
{
    Dwarf_Addr start;
    Dwarf_Addr end;
    TRY(get_extent(witness, die, &start, &end));
    REQUIRE(witness, start == 0 && end == witness->record->code_size, "its extent");
    return NULL;
}

static struct error *paint(struct painting *painting, struct coat coat, uint64_t start,
                           uint64_t end)
{
    struct witness *witness = painting->witness;
    const struct record *record = witness->record;
    const struct span *first =
        start < end && end <= record->code_size ? record_span_at(record, (uint32_t)start) : NULL;
    REQUIRE(witness, first && first->offset == start, "the start of a range");
    for (uint32_t index = (uint32_t)(first - record->spans); start < end; index++) {
        REQUIRE(witness, painting->owners[index] == coat.under, "the nesting of ranges");
        painting->owners[index] = coat.over;
        start = span_end(record, index);
    }
    REQUIRE(witness, start == end, "the end of a range");
    witness->verified->ranges++;
    return NULL;
}

static struct error *paint_ranges(struct painting *painting, struct coat coat, Dwarf_Die die)
{
    struct witness *witness = painting->witness;
    Dwarf_Bool is_scattered;
    TRY_READ(witness, dwarf_hasattr, die, DW_AT_ranges, &is_scattered);
    if (!is_scattered) {
        Dwarf_Addr start;
        Dwarf_Addr end;
        TRY(get_extent(witness, die, &start, &end));
        return paint(painting, coat, start, end);
    }
    Dwarf_Unsigned offset;
    Dwarf_Ranges *ranges;
    Dwarf_Signed count;
    TRY(get_attribute(witness, die, DW_AT_ranges, &offset));
    TRY_READ(witness, dwarf_get_ranges_b, witness->readback.debug, offset, die, &(Dwarf_Off){0},
             &ranges, &count, NULL);
    for (Dwarf_Signed index = 0; index < count && ranges[index].dwr_type != DW_RANGES_END; index++)
        TRY(paint(painting, coat, ranges[index].dwr_addr1, ranges[index].dwr_addr2));
    dwarf_ranges_dealloc(witness->readback.debug, ranges, count);
    return NULL;
}

static struct error *read_copy(struct witness *witness, Dwarf_Die die, struct copy *copy)
{
    Dwarf_Unsigned offset;
    Dwarf_Die origin;
    TRY(get_attribute(witness, die, DW_AT_abstract_origin, &offset));
    TRY_READ(witness, dwarf_offdie_b, witness->readback.debug, offset, true, &origin);
    TRY_READ(witness, dwarf_diename, origin, (char **)&copy->name);
    dwarf_dealloc_die(origin);
    TRY(get_attribute(witness, die, DW_AT_call_file, &copy->file));
    return get_attribute(witness, die, DW_AT_call_line, &copy->line);
}

static struct error *visit_children(struct painting *painting, Dwarf_Die parent,
                                    struct copy *around, uint32_t depth);

static struct error *visit(struct painting *painting, Dwarf_Die die, struct copy *around,
                           uint32_t depth)
{
    struct witness *witness = painting->witness;
    Dwarf_Half tag;
    Dwarf_Bool has_code;
    TRY_READ(witness, dwarf_tag, die, &tag);
    TRY_READ(witness, dwarf_hasattr, die, DW_AT_low_pc, &has_code);
    witness->verified->entries++;
    if (tag == DW_TAG_subprogram && has_code) {
        char *name;
        TRY_READ(witness, dwarf_diename, die, &name);
        REQUIRE(witness, strcmp(name, witness->record->nodes[0].method->display) == 0, "its name");
        TRY(require_whole_extent(witness, die));
    } else if (tag == DW_TAG_lexical_block) {
        TRY(paint_ranges(painting, (struct coat){around, around}, die));
    } else if (tag == DW_TAG_inlined_subroutine) {
        struct copy *copy = ARENA_NEW(witness->arena, struct copy, 1);
        copy->parent = around;
        TRY(read_copy(witness, die, copy));
        TRY(paint_ranges(painting, (struct coat){around, copy}, die));
        around = copy;
    }
    return visit_children(painting, die, around, depth + 1);
}

static struct error *visit_children(struct painting *painting, Dwarf_Die parent,
                                    struct copy *around, uint32_t depth)
{
    struct readback *readback = &painting->witness->readback;
    REQUIRE(painting->witness, depth < 2 * INLINE_DEPTH_LIMIT, "its depth");
    Dwarf_Die die;
    int result = dwarf_child(parent, &die, &readback->error);
    while (result == DW_DLV_OK) {
        TRY(visit(painting, die, around, depth));
        Dwarf_Die visited = die;
        result = dwarf_siblingof_b(readback->debug, visited, true, &die, &readback->error);
        dwarf_dealloc_die(visited);
    }
    return result == DW_DLV_NO_ENTRY ? NULL : readback_result(readback, result, "a DIE");
}

static struct error *compare_chain(struct witness *witness, struct copy *copy, uint32_t node)
{
    for (; node && copy && !copy->node; copy = (struct copy *)copy->parent) {
        const struct inline_node *expected = &witness->record->nodes[node];
        struct source_position site = expected->call_site.position;
        REQUIRE(witness, strcmp(copy->name, expected->method->display) == 0, "an inlinee's name");
        REQUIRE(witness,
                position_is_known(site)
                    ? copy->line == site.line && witness_file_is(witness, copy->file, site.file)
                    : !copy->line,
                "a call site");
        copy->node = node;
        node = expected->call_site.node;
    }
    REQUIRE(witness, copy ? node && copy->node == node : !node, "an inline chain");
    return NULL;
}

struct error *verify_entries(struct witness *witness)
{
    const struct record *record = witness->record;
    struct painting painting = {witness,
                                ARENA_NEW(witness->arena, struct copy *, record->span_count)};
    witness->verified->entries++;
    TRY(require_whole_extent(witness, witness->unit));
    TRY(visit_children(&painting, witness->unit, NULL, 0));
    for (uint32_t index = 0; index < record->span_count; index++) {
        if (record->spans[index].offset < span_end(record, index))
            TRY(compare_chain(witness, painting.owners[index], record->spans[index].shown.node));
    }
    return NULL;
}
