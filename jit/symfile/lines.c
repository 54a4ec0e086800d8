// .debug_line: a row for each span that changes what GDB should say (DWARF 4, section 6.2).
#include <libdwarf/dwarf.h>
#include <sys/param.h>
#include <xxhash.h>

#include "jit/symfile/unit.h"

enum {
    USUAL_FILE_COUNT = 8, // found by their address, with no need to hash a path
    LINE_BASE = -5,
    LINE_RANGE = 14,
    OPCODE_BASE = DW_LNS_set_isa + 1,
    LARGEST_SPECIAL_ADVANCE = (UINT8_MAX - OPCODE_BASE) / LINE_RANGE - 1,
};

struct row {
    uint32_t offset;
    uint32_t file;
    uint32_t line;
    bool is_statement;
};

uint32_t unit_file_number(struct unit *unit, const char *file)
{
    for (uint32_t index = 0; index < MIN(unit->files.count, USUAL_FILE_COUNT); index++) {
        if (unit->files.items[index] == file)
            return index + 1;
    }
    struct map_entry *entry = map_insert(&unit->file_numbers, XXH3_64bits(file, strlen(file)) | 1);
    if (!entry->value) {
        *ARRAY_PUSH(unit->arena, &unit->files) = file;
        entry->value = unit->files.count;
    }
    return (uint32_t)entry->value;
}

static struct row row_of(struct unit *unit, const struct span *span)
{
    struct source_position position = span->shown.position;
    if (!position_is_known(position))
        return (struct row){span->offset, unit_file_number(unit, NO_SOURCE_FILE), 1, false};
    return (struct row){span->offset, unit_file_number(unit, position.file), position.line,
                        span->starts_statement};
}

static void write_header(struct writer *out, const char *const *files, uint32_t file_count)
{
    static const uint8_t operand_counts[OPCODE_BASE - 1] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    writer_u16(out, DWARF_VERSION);
    size_t start = length_begin(out);
    writer_u8(out, 1);    // the least length of an instruction
    writer_u8(out, 1);    // operations in an instruction
    writer_u8(out, true); // is_stmt at first
    writer_u8(out, (uint8_t)LINE_BASE);
    writer_u8(out, LINE_RANGE);
    writer_u8(out, OPCODE_BASE);
    writer_bytes(out, operand_counts, sizeof(operand_counts));
    writer_u8(out, 0); // no directories
    for (uint32_t index = 0; index < file_count; index++) {
        size_t name = out->size;
        writer_string(out, files[index]);
        if (!out->failed)
            text_defuse((char *)out->data + name, out->size - name);
        writer_bytes(out, "\0\0", 3); // no directory, time or size
    }
    writer_u8(out, 0);
    length_end(out, start);
}

static void begin_extended(struct writer *out, uint8_t opcode, size_t operand_size)
{
    writer_u8(out, 0);
    writer_uleb(out, 1 + operand_size);
    writer_u8(out, opcode);
}

// Gives the state that a sequence starts in.
static struct row begin_sequence(struct writer *out, uint64_t address)
{
    begin_extended(out, DW_LNE_set_address, sizeof(uint64_t));
    writer_u64(out, address);
    return (struct row){.file = 1, .line = 1, .is_statement = true};
}

static void end_sequence(struct writer *out, uint32_t last_row_size)
{
    writer_u8(out, DW_LNS_advance_pc);
    writer_uleb(out, last_row_size);
    begin_extended(out, DW_LNE_end_sequence, 0);
}

static void write_row(struct writer *out, struct row previous, struct row row)
{
    if (row.file != previous.file) {
        writer_u8(out, DW_LNS_set_file);
        writer_uleb(out, row.file);
    }
    if (row.is_statement != previous.is_statement)
        writer_u8(out, DW_LNS_negate_stmt);
    int64_t lines = (int64_t)row.line - previous.line;
    if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
        writer_u8(out, DW_LNS_advance_line);
        writer_sleb(out, lines);
        lines = 0;
    }
    uint32_t bytes = row.offset - previous.offset;
    if (bytes > LARGEST_SPECIAL_ADVANCE) {
        writer_u8(out, DW_LNS_advance_pc);
        writer_uleb(out, bytes);
        bytes = 0;
    }
    writer_u8(out, (uint8_t)(OPCODE_BASE + (lines - LINE_BASE) + LINE_RANGE * bytes));
}

// A line whose code starts with that of an inlined call has no span of its own there, yet it needs
// a row for a breakpoint. GDB keeps two rows at one address only if they are in one file, so the
// row of a callee without source follows a byte later; a fault there must not show the caller's
// line.
static void add_call_row(struct unit *unit, struct writer *out, const struct span *span,
                         uint32_t *lines_of_nodes, struct row *state, struct row *row)
{
    const struct inline_node *nodes = unit->record->nodes;
    struct place call = {.node = NO_NODE};
    for (struct place place = span->shown; place.node; place = nodes[place.node].call_site) {
        struct place site = nodes[place.node].call_site;
        if (position_is_known(site.position) && lines_of_nodes[site.node] < site.position.line)
            call = site;
    }
    if (call.node == NO_NODE ||
        (position_is_known(span->shown.position) && !span->starts_statement))
        return;
    struct row call_row = {row->offset, unit_file_number(unit, call.position.file),
                           call.position.line, true};
    if (call_row.file != row->file &&
        (position_is_known(span->shown.position) || span->kind == SPAN_FAULT))
        return;
    lines_of_nodes[call.node] = call_row.line;
    write_row(out, *state, call_row);
    *state = call_row;
    row->offset += call_row.file != row->file;
}

static void write_program(struct unit *unit, struct writer *out, const struct row *rows)
{
    const struct record *record = unit->record;
    struct row state = begin_sequence(out, record->code_start);
    uint32_t entry = record_entry_offset(record);
    uint32_t node = NO_NODE;
    uint32_t *lines_of_nodes = ARENA_NEW(unit->arena, uint32_t, record->node_count); // the last yet
    for (uint32_t index = 0; index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        struct row row = rows[index];
        if (span->offset == span_end(record, index))
            continue;
        bool ends_prologue = span->offset == entry;
        if (ends_prologue)
            writer_u8(out, DW_LNS_set_prologue_end);
        if (span->shown.node != node)
            add_call_row(unit, out, span, lines_of_nodes, &state, &row);
        if (row.is_statement && lines_of_nodes[span->shown.node] < row.line)
            lines_of_nodes[span->shown.node] = row.line;
        // A row also starts where the node changes, so that no step runs past an inlined call.
        if (ends_prologue || row.is_statement || row.file != state.file || row.line != state.line ||
            span->shown.node != node) {
            write_row(out, state, row);
            state = row;
            node = span->shown.node;
        }
    }
    end_sequence(out, record->code_size - state.offset);
}

void unit_write_lines(struct unit *unit)
{
    const struct record *record = unit->record;
    struct row *rows = ARENA_NEW(unit->arena, struct row, record->span_count);
    for (uint32_t index = 0; index < record->span_count; index++)
        rows[index] = row_of(unit, &record->spans[index]);

    struct writer *out = &unit->symfile->lines;
    size_t start = length_begin(out);
    write_header(out, unit->files.items, unit->files.count);
    write_program(unit, out, rows);
    length_end(out, start);
}

void write_lone_line(struct writer *out, uint64_t address, struct source_position position)
{
    size_t start = length_begin(out);
    write_header(out, &position.file, 1);
    write_row(out, begin_sequence(out, address), (struct row){0, 1, position.line, true});
    end_sequence(out, 1);
    length_end(out, start);
}
