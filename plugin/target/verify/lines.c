#include "plugin/target/verify/witness.h"

struct row {
    Dwarf_Addr address;
    Dwarf_Unsigned file;
    Dwarf_Unsigned line;
    Dwarf_Bool is_statement;
    Dwarf_Bool ends_prologue;
    Dwarf_Bool ends_sequence;
};

static struct error *read_row(struct witness *witness, Dwarf_Line line, struct row *row)
{
    TRY_READ(witness, dwarf_lineaddr, line, &row->address);
    TRY_READ(witness, dwarf_line_srcfileno, line, &row->file);
    TRY_READ(witness, dwarf_lineno, line, &row->line);
    TRY_READ(witness, dwarf_linebeginstatement, line, &row->is_statement);
    TRY_READ(witness, dwarf_lineendsequence, line, &row->ends_sequence);
    TRY_READ(witness, dwarf_prologue_end_etc, line, &row->ends_prologue, &(Dwarf_Bool){0},
             &(Dwarf_Unsigned){0}, &(Dwarf_Unsigned){0});
    witness->verified->rows++;
    return NULL;
}

static struct error *compare_span(struct witness *witness, const struct span *span, struct row row,
                                  bool ends_prologue)
{
    struct source_position position = span->shown.position;
    bool is_known = position_is_known(position);
    bool starts_row = row.address == witness->record->code_start + span->offset;
    REQUIRE(witness,
            witness_file_is(witness, row.file, is_known ? position.file : NO_SOURCE_FILE) &&
                row.line == (is_known ? position.line : 1),
            "a line");
    REQUIRE(witness, (starts_row && row.is_statement) == (is_known && span->starts_statement),
            "the start of a statement");
    REQUIRE(witness, (starts_row && row.ends_prologue) == ends_prologue, "its prologue");
    return NULL;
}

static bool is_call_row(struct witness *witness, const struct span *span, struct row row)
{
    const struct inline_node *nodes = witness->record->nodes;
    for (uint32_t node = span->shown.node; node; node = nodes[node].call_site.node) {
        struct source_position call = nodes[node].call_site.position;
        if (row.is_statement && position_is_known(call) && row.line == call.line &&
            witness_file_is(witness, row.file, call.file))
            return true;
    }
    return false;
}

static struct error *compare_rows(struct witness *witness, Dwarf_Line_Context table)
{
    const struct record *record = witness->record;
    Dwarf_Line *lines;
    Dwarf_Signed count;
    TRY_READ(witness, dwarf_srclines_from_linecontext, table, &lines, &count);
    REQUIRE(witness, count > 0, "having no rows");
    struct row row = {0};
    struct row next;
    TRY(read_row(witness, *lines++, &next));
    uint32_t entry = record_entry_offset(record);
    for (uint32_t index = 0; index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        if (span->offset == span_end(record, index))
            continue;
        if (next.address == record->code_start + span->offset && count > 1) {
            row = next;
            count--;
            TRY(read_row(witness, *lines++, &next));
        }
        // The row of a call site may come before that of its inlined callee.
        uint64_t start = record->code_start + span->offset;
        bool is_at_start = row.address == start;
        if (is_at_start && count > 1 && is_call_row(witness, span, row) &&
            next.address <= start + 1 &&
            (next.address == start || !position_is_known(span->shown.position))) {
            bool ends_prologue = row.ends_prologue;
            row = next;
            row.address = start;
            row.ends_prologue = ends_prologue;
            count--;
            TRY(read_row(witness, *lines++, &next));
        }
        TRY(compare_span(witness, span, row, span->offset == entry));
    }
    REQUIRE(witness,
            count == 1 && next.ends_sequence &&
                next.address == record->code_start + record->code_size,
            "the end of its lines");
    return NULL;
}

struct error *verify_lines(struct witness *witness)
{
    const struct record *record = witness->record;
    if (!witness->file_count) {
        for (uint32_t index = 0; index < record->span_count; index++)
            REQUIRE(witness, !position_is_known(record->spans[index].shown.position), "its lines");
        return NULL;
    }
    Dwarf_Line_Context table;
    TRY_READ(witness, dwarf_srclines_b, witness->unit, &(Dwarf_Unsigned){0}, &(Dwarf_Small){0},
             &table);
    struct error *error = compare_rows(witness, table);
    dwarf_srclines_dealloc_b(table);
    return error;
}
