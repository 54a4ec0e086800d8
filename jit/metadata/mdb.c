#include "jit/metadata/mdb.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "jit/base/file.h"
#include "jit/base/search.h"
#include "jit/metadata/tables.h"

#define MDB_MAGIC UINT64_C(0x45e82623fd7fa614)

enum {
    MDB_MAJOR_VERSION = 50,
    MDB_SIZE_LIMIT = 1 << 30,
    SOURCE_ROW_SIZE = 8,
    METHOD_ROW_SIZE = 12,
    HIDDEN_LINE = 0xfeefee, // in files that were converted from a Windows PDB
};

// The 32-bit fields that follow the module's GUID.
enum header_field {
    SOURCE_COUNT = 6,
    SOURCE_TABLE,
    METHOD_COUNT = 9,
    METHOD_TABLE,
    LINE_BASE = 16,
    LINE_RANGE,
    OPCODE_BASE,
    HEADER_FIELD_COUNT = 20,
};

// A method's lines are a program for a subset of the machine of DWARF 4, section 6.2.
enum line_opcode {
    LINE_EXTENDED = 0,
    LINE_COPY = 1,
    LINE_ADVANCE_OFFSET = 2,
    LINE_ADVANCE_LINE = 3,
    LINE_SET_FILE = 4,
    LINE_ADD_CONSTANT = 8,
    EXTENDED_END = 1,
    EXTENDED_TOGGLE_HIDDEN = 0x40,
};

static struct bytes content_of(const struct mdb *mdb)
{
    return (struct bytes){mdb->content.data, mdb->content.size};
}

static struct bytes table_at(const struct mdb *mdb, uint32_t offset, uint32_t count,
                             size_t row_size, bool *failed)
{
    struct reader reader = reader_at(content_of(mdb), offset);
    struct bytes table = reader_bytes(&reader, count * row_size);
    *failed |= reader.failed;
    return table;
}

static struct error *read_file_names(struct mdb *mdb, struct bytes table, bool *failed)
{
    mdb->file_count = (uint32_t)(table.size / SOURCE_ROW_SIZE);
    mdb->files = ARENA_NEW(&mdb->arena, const char *, mdb->file_count + 1);
    if (!mdb->files)
        return &error_no_memory;
    // Names do not overlap, so a damaged table cannot ask for more memory than the file's size.
    size_t total = 0;
    struct reader rows = reader_at(table, 0);
    for (uint32_t number = 1; number <= mdb->file_count && !*failed; number++) {
        reader_u32(&rows);
        struct reader text = reader_at(content_of(mdb), reader_u32(&rows));
        struct bytes name = reader_bytes(&text, reader_uleb(&text));
        total += name.size;
        *failed |= !name.data || total > mdb->content.size;
        mdb->files[number] =
            *failed ? "" : arena_format(&mdb->arena, "%.*s", (int)name.size, name.data);
        if (!mdb->files[number])
            return &error_no_memory;
    }
    return NULL;
}

static struct error *read_header(struct mdb *mdb, const uint8_t mvid[16], enum symbols_state *state)
{
    *state = SYMBOLS_DAMAGED;
    struct reader reader = reader_at(content_of(mdb), 0);
    uint64_t magic = reader_u64(&reader);
    uint32_t major_version = reader_u32(&reader);
    reader_u32(&reader);
    struct bytes guid = reader_bytes(&reader, GUID_SIZE);
    uint32_t fields[HEADER_FIELD_COUNT];
    for (size_t index = 0; index < HEADER_FIELD_COUNT; index++)
        fields[index] = reader_u32(&reader);
    if (reader.failed || magic != MDB_MAGIC)
        return NULL;
    if (major_version != MDB_MAJOR_VERSION || memcmp(guid.data, mvid, GUID_SIZE) != 0) {
        *state = major_version != MDB_MAJOR_VERSION ? SYMBOLS_UNSUPPORTED : SYMBOLS_MISMATCHED;
        return NULL;
    }

    mdb->line_base = (int32_t)fields[LINE_BASE];
    mdb->line_range = fields[LINE_RANGE];
    mdb->opcode_base = fields[OPCODE_BASE];
    bool failed = !mdb->line_range || mdb->opcode_base > UINT8_MAX;
    mdb->methods =
        table_at(mdb, fields[METHOD_TABLE], fields[METHOD_COUNT], METHOD_ROW_SIZE, &failed);
    struct bytes sources =
        table_at(mdb, fields[SOURCE_TABLE], fields[SOURCE_COUNT], SOURCE_ROW_SIZE, &failed);
    TRY(read_file_names(mdb, sources, &failed));
    if (!failed)
        *state = SYMBOLS_LOADED;
    return NULL;
}

struct error *mdb_open(struct mdb *mdb, const uint8_t mvid[16], enum symbols_state *state)
{
    struct error *error = read_header(mdb, mvid, state);
    if (*state != SYMBOLS_LOADED)
        mdb_deinit(mdb);
    return error;
}

struct error *mdb_find(struct mdb *mdb, const char *assembly_path, const uint8_t mvid[16],
                       enum symbols_state *state)
{
    *state = SYMBOLS_MISSING;
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s.mdb", assembly_path);
    if (!*assembly_path || access(path, F_OK) != 0)
        return NULL;
    struct error *error = file_read(path, MDB_SIZE_LIMIT, &mdb->content);
    if (!error)
        return mdb_open(mdb, mvid, state);
    mdb_deinit(mdb);
    *state = SYMBOLS_DAMAGED;
    if (error == &error_no_memory)
        return error;
    error_destroy(error);
    return NULL;
}

void mdb_deinit(struct mdb *mdb)
{
    writer_deinit(&mdb->content);
    arena_deinit(&mdb->arena);
    *mdb = (struct mdb){0};
}

static uint32_t token_of_row(const struct mdb *mdb, size_t index)
{
    struct reader row = reader_at(mdb->methods, index * METHOD_ROW_SIZE);
    return reader_u32(&row);
}

// The method's row, past its token; one that reads as zeros if there is none. The rows are in the
// order of their tokens.
static struct reader find_row(const struct mdb *mdb, uint32_t token)
{
    size_t index =
        COUNT_LEADING(at, mdb->methods.size / METHOD_ROW_SIZE, token_of_row(mdb, at) < token);
    struct reader row = reader_at(mdb->methods, index * METHOD_ROW_SIZE);
    return reader_u32(&row) == token ? row : (struct reader){0};
}

struct reader mdb_method_entry(const struct mdb *mdb, uint32_t method_token)
{
    struct reader row = find_row(mdb, method_token);
    uint32_t start = reader_u32(&row);
    return reader_at(start ? content_of(mdb) : (struct bytes){0}, start);
}

struct line_machine {
    struct reader program;
    uint32_t il_offset;
    uint32_t line; // a step back is written as a large number, and wraps around
    uint32_t file;
    bool is_hidden;
    bool has_ended;
};

// Runs one instruction, and tells whether it made a row.
static bool step(const struct mdb *mdb, struct line_machine *machine)
{
    struct reader *program = &machine->program;
    uint32_t opcode = reader_u8(program);
    if (opcode == LINE_EXTENDED) {
        struct reader operand = reader_at(reader_bytes(program, reader_u8(program)), 0);
        opcode = reader_u8(&operand);
        machine->has_ended = opcode == EXTENDED_END;
        machine->is_hidden ^= opcode == EXTENDED_TOGGLE_HIDDEN;
        return false;
    }
    if (opcode >= mdb->opcode_base) {
        opcode -= mdb->opcode_base;
        machine->il_offset += opcode / mdb->line_range;
        machine->line += (uint32_t)mdb->line_base + opcode % mdb->line_range;
        return true;
    }
    if (opcode == LINE_ADVANCE_OFFSET)
        machine->il_offset += (uint32_t)reader_uleb(program);
    else if (opcode == LINE_ADVANCE_LINE)
        machine->line += (uint32_t)reader_uleb(program);
    else if (opcode == LINE_SET_FILE)
        machine->file = (uint32_t)reader_uleb(program);
    else if (opcode == LINE_ADD_CONSTANT)
        machine->il_offset += (UINT8_MAX - mdb->opcode_base) / mdb->line_range;
    else
        program->failed |= opcode != LINE_COPY;
    return opcode == LINE_COPY;
}

struct error *mdb_sequence_points(const struct mdb *mdb, uint32_t method_token, struct arena *arena,
                                  struct sequence_points *points)
{
    *points = (struct sequence_points){0};
    struct reader method = find_row(mdb, method_token);
    reader_u32(&method); // its entry
    uint32_t start = reader_u32(&method);
    if (!start)
        return NULL;
    struct line_machine machine = {reader_at(content_of(mdb), start), .line = 1, .file = 1};
    ARRAY(struct sequence_point) rows = {0};
    while (!machine.has_ended) {
        bool has_row = step(mdb, &machine);
        if (machine.program.failed)
            return error_create("a method's lines are damaged at offset %zu of its .mdb file",
                                machine.program.offset);
        if (!has_row)
            continue;
        struct sequence_point *row = rows.count ? &rows.items[rows.count - 1] : NULL;
        if (machine.file - 1 >= mdb->file_count || (row && row->il_offset > machine.il_offset))
            return error_create("an .mdb file has a line out of order or in no file, at offset %zu",
                                machine.program.offset);
        // Of the rows at one offset, only the last has any code.
        if (!row || row->il_offset != machine.il_offset)
            row = ARRAY_PUSH(arena, &rows);
        if (!row)
            return &error_no_memory;
        bool is_hidden = machine.is_hidden || machine.line == HIDDEN_LINE || machine.line > INT_MAX;
        *row =
            (struct sequence_point){machine.il_offset, .position = {mdb->files[machine.file],
                                                                    is_hidden ? 0 : machine.line}};
    }
    *points = (struct sequence_points){rows.items, rows.count};
    return NULL;
}
