#include "jit/metadata/tables.h"

#include "jit/base/memory.h"
#include "jit/metadata/signature.h"

// Continues `enum table`, whose members stand for a plain index into that table.
enum column_kind {
    KIND_U16 = TABLE_COUNT,
    KIND_U32,
    KIND_STRING,
    KIND_GUID,
    KIND_BLOB,
    CODED_FIRST,
    CODED_TYPE_DEF_OR_REF = CODED_FIRST,
    CODED_HAS_CONSTANT,
    CODED_HAS_CUSTOM_ATTRIBUTE,
    CODED_HAS_FIELD_MARSHAL,
    CODED_HAS_DECL_SECURITY,
    CODED_MEMBER_REF_PARENT,
    CODED_HAS_SEMANTICS,
    CODED_METHOD_DEF_OR_REF,
    CODED_MEMBER_FORWARDED,
    CODED_IMPLEMENTATION,
    CODED_CUSTOM_ATTRIBUTE_TYPE,
    CODED_RESOLUTION_SCOPE,
    CODED_TYPE_OR_METHOD_DEF,
    CODED_HAS_CUSTOM_DEBUG,
    CODED_END,
};

enum {
    ROOT_SIGNATURE = 0x424a5342,
    HEAP_WIDE_STRINGS = 0x01, // followed by the bits for GUIDs and blobs, in the order of the kinds
    HEAP_EXTRA_DATA = 0x40,
    UNUSED_TAG = 0x2d, // a table number that no format defines
    MOST_TAGS = 27,
    NARROW_INDEX_BITS = 16,
};

static const struct {
    uint8_t table;
    uint8_t kind;
} schema[] = {
#define TABLE(...)
#define COLUMN(table, name, kind) {TABLE_##table, kind},
#include "jit/base/search.h"
#include "jit/metadata/tables.def"
#undef TABLE
#undef COLUMN
};

#define ATTRIBUTE_PARENTS                                                                          \
    TABLE_METHOD_DEF, TABLE_FIELD, TABLE_TYPE_REF, TABLE_TYPE_DEF, TABLE_PARAM,                    \
        TABLE_INTERFACE_IMPL, TABLE_MEMBER_REF, TABLE_MODULE, TABLE_DECL_SECURITY, TABLE_PROPERTY, \
        TABLE_EVENT, TABLE_STANDALONE_SIG, TABLE_MODULE_REF, TABLE_TYPE_SPEC, TABLE_ASSEMBLY,      \
        TABLE_ASSEMBLY_REF, TABLE_FILE, TABLE_EXPORTED_TYPE, TABLE_MANIFEST_RESOURCE,              \
        TABLE_GENERIC_PARAM, TABLE_GENERIC_CONSTRAINT, TABLE_METHOD_SPEC
#define CODING(kind, tag_bits, ...)                                                                \
    [CODED_##kind - CODED_FIRST] = {tag_bits, sizeof((uint8_t[]){__VA_ARGS__}), {__VA_ARGS__}}

// II.24.2.6
static const struct coding {
    uint8_t tag_bits;
    uint8_t tag_count;
    uint8_t tables[MOST_TAGS];
} codings[] = {
    CODING(TYPE_DEF_OR_REF, 2, TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC),
    CODING(HAS_CONSTANT, 2, TABLE_FIELD, TABLE_PARAM, TABLE_PROPERTY),
    CODING(HAS_CUSTOM_ATTRIBUTE, 5, ATTRIBUTE_PARENTS),
    CODING(HAS_FIELD_MARSHAL, 1, TABLE_FIELD, TABLE_PARAM),
    CODING(HAS_DECL_SECURITY, 2, TABLE_TYPE_DEF, TABLE_METHOD_DEF, TABLE_ASSEMBLY),
    CODING(MEMBER_REF_PARENT, 3, TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_MODULE_REF, TABLE_METHOD_DEF,
           TABLE_TYPE_SPEC),
    CODING(HAS_SEMANTICS, 1, TABLE_EVENT, TABLE_PROPERTY),
    CODING(METHOD_DEF_OR_REF, 1, TABLE_METHOD_DEF, TABLE_MEMBER_REF),
    CODING(MEMBER_FORWARDED, 1, TABLE_FIELD, TABLE_METHOD_DEF),
    CODING(IMPLEMENTATION, 2, TABLE_FILE, TABLE_ASSEMBLY_REF, TABLE_EXPORTED_TYPE),
    CODING(CUSTOM_ATTRIBUTE_TYPE, 3, UNUSED_TAG, UNUSED_TAG, TABLE_METHOD_DEF, TABLE_MEMBER_REF),
    CODING(RESOLUTION_SCOPE, 2, TABLE_MODULE, TABLE_MODULE_REF, TABLE_ASSEMBLY_REF, TABLE_TYPE_REF),
    CODING(TYPE_OR_METHOD_DEF, 1, TABLE_TYPE_DEF, TABLE_METHOD_DEF),
    CODING(HAS_CUSTOM_DEBUG, 5, ATTRIBUTE_PARENTS, TABLE_DOCUMENT, TABLE_LOCAL_SCOPE,
           TABLE_LOCAL_VARIABLE, TABLE_LOCAL_CONSTANT, TABLE_IMPORT_SCOPE),
};

static bool is_wide(unsigned kind, const uint32_t *row_counts, uint8_t heap_flags)
{
    if (kind < TABLE_COUNT)
        return row_counts[kind] >> NARROW_INDEX_BITS;
    if (kind <= KIND_U32)
        return kind == KIND_U32;
    if (kind <= KIND_BLOB)
        return heap_flags & HEAP_WIDE_STRINGS << (kind - KIND_STRING);
    const struct coding *coding = &codings[kind - CODED_FIRST];
    for (unsigned tag = 0; tag < coding->tag_count; tag++)
        if (row_counts[coding->tables[tag]] >> (NARROW_INDEX_BITS - coding->tag_bits))
            return true;
    return false;
}

static struct error *read_row_counts(struct reader *reader, uint64_t present, uint32_t *row_counts)
{
    for (; present; present &= present - 1) {
        int table = __builtin_ctzll(present);
        if (table >= TABLE_COUNT || (table > TABLE_GENERIC_CONSTRAINT && table < TABLE_DOCUMENT))
            return error_create("the metadata has the unknown table 0x%02x", table);
        row_counts[table] = reader_u32(reader);
        if (row_counts[table] >= token_row(UINT32_MAX))
            return error_create("metadata table 0x%02x has too many rows", table);
    }
    return NULL;
}

// `row_counts` comes with those of the assembly's tables when this is a PDB.
static struct error *open_tables(struct metadata *metadata, struct bytes stream,
                                 uint32_t *row_counts)
{
    struct reader reader = reader_at(stream, sizeof(uint32_t) + sizeof(uint16_t));
    uint8_t heap_flags = (uint8_t)reader_u16(&reader);
    uint64_t present = reader_u64(&reader);
    metadata->sorted_tables = reader_u64(&reader);
    TRY(read_row_counts(&reader, present, row_counts));
    if (heap_flags & HEAP_EXTRA_DATA)
        reader_u32(&reader);
    if (row_counts[TABLE_FIELD_POINTER] || row_counts[TABLE_METHOD_POINTER] ||
        row_counts[TABLE_PARAM_POINTER])
        return error_create("the metadata is in the indirect form of an edit session");

    for (unsigned column = 0; column < COLUMN_COUNT; column++) {
        uint32_t *row_size = &metadata->tables[schema[column].table].row_size;
        bool wide = is_wide(schema[column].kind, row_counts, heap_flags);
        metadata->columns[column].offset = (uint8_t)*row_size;
        metadata->columns[column].width = wide ? sizeof(uint32_t) : sizeof(uint16_t);
        *row_size += metadata->columns[column].width;
    }
    for (; present; present &= present - 1) {
        int table = __builtin_ctzll(present);
        size_t size = (size_t)row_counts[table] * metadata->tables[table].row_size;
        metadata->tables[table].rows = reader_bytes(&reader, size).data;
        metadata->tables[table].count = row_counts[table];
    }
    if (reader.failed)
        return error_create("the metadata tables are cut short at offset %zu", reader.offset);
    return NULL;
}

static struct error *open_streams(struct metadata *metadata, struct bytes bytes)
{
    struct reader reader = reader_at(bytes, 0);
    if (reader_u32(&reader) != ROOT_SIGNATURE)
        return error_create("the metadata does not start with its signature");
    reader_u64(&reader);                        // version, reserved
    reader_bytes(&reader, reader_u32(&reader)); // the runtime's version
    reader_u16(&reader);                        // flags

    struct bytes tables = {0};
    struct reader pdb = {0};
    for (unsigned count = reader_u16(&reader); count > 0; count--) {
        struct reader content = reader_at(bytes, reader_u32(&reader));
        struct bytes stream = reader_bytes(&content, reader_u32(&reader));
        const char *name = reader_string(&reader);
        reader_bytes(&reader, -reader.offset % sizeof(uint32_t));
        if (reader.failed || content.failed)
            return error_create("a metadata stream lies outside the metadata");
        if (strcmp(name, "#~") == 0 || strcmp(name, "#-") == 0)
            tables = stream;
        else if (strcmp(name, "#Strings") == 0)
            metadata->strings = stream;
        else if (strcmp(name, "#Blob") == 0)
            metadata->blobs = stream;
        else if (strcmp(name, "#GUID") == 0)
            metadata->guids = stream;
        else if (strcmp(name, "#Pdb") == 0)
            pdb = reader_at(stream, 0);
    }
    // With a NUL at its end, every offset into the heap is a whole string.
    while (metadata->strings.size && metadata->strings.data[metadata->strings.size - 1])
        metadata->strings.size--;

    uint32_t row_counts[TABLE_COUNT] = {0};
    metadata->pdb_id = reader_bytes(&pdb, PDB_ID_SIZE);
    reader_u32(&pdb); // entry point
    TRY(read_row_counts(&pdb, reader_u64(&pdb), row_counts));
    return open_tables(metadata, tables, row_counts);
}

struct error *metadata_open(struct metadata *metadata, struct bytes bytes)
{
    *metadata = (struct metadata){0};
    struct error *error = open_streams(metadata, bytes);
    if (error)
        *metadata = (struct metadata){0};
    return error;
}

bool metadata_has(const struct metadata *metadata, uint32_t token)
{
    return token_table(token) < TABLE_COUNT &&
           token_row(token) - 1 < metadata->tables[token_table(token)].count;
}

// `row` exists.
static uint32_t raw_cell(const struct metadata *metadata, enum column column, uint32_t row)
{
    enum table table = schema[column].table;
    const uint8_t *cell = metadata->tables[table].rows +
                          (size_t)(row - 1) * metadata->tables[table].row_size +
                          metadata->columns[column].offset;
    if (metadata->columns[column].width == sizeof(uint16_t)) {
        uint16_t narrow = 0;
        memcpy(&narrow, cell, sizeof(narrow));
        return narrow;
    }
    uint32_t wide = 0;
    memcpy(&wide, cell, sizeof(wide));
    return wide;
}

static uint32_t reference(enum table table, uint32_t row)
{
    return row && row == token_row(row) ? token_make(table, row) : 0;
}

uint32_t metadata_get(const struct metadata *metadata, enum column column, uint32_t token)
{
    if (token_table(token) != schema[column].table || !metadata_has(metadata, token))
        return 0;
    uint32_t value = raw_cell(metadata, column, token_row(token));
    unsigned kind = schema[column].kind;
    if (kind < TABLE_COUNT)
        return reference(kind, value);
    if (kind < CODED_FIRST)
        return value;
    const struct coding *coding = &codings[kind - CODED_FIRST];
    uint32_t tag = value & ((1U << coding->tag_bits) - 1);
    return tag < coding->tag_count ? reference(coding->tables[tag], value >> coding->tag_bits) : 0;
}

const char *metadata_string(const struct metadata *metadata, enum column column, uint32_t token)
{
    uint32_t offset = metadata_get(metadata, column, token);
    return offset < metadata->strings.size ? (const char *)metadata->strings.data + offset : "";
}

struct bytes metadata_blob_at(const struct metadata *metadata, uint32_t heap_offset)
{
    struct reader reader = reader_at(metadata->blobs, heap_offset);
    return reader_bytes(&reader, signature_unsigned(&reader));
}

struct bytes metadata_blob(const struct metadata *metadata, enum column column, uint32_t token)
{
    return metadata_blob_at(metadata, metadata_get(metadata, column, token));
}

struct bytes metadata_guid(const struct metadata *metadata, enum column column, uint32_t token)
{
    size_t index = metadata_get(metadata, column, token);
    struct reader reader = reader_at(metadata->guids, (index - 1) * GUID_SIZE);
    return reader_bytes(&reader, GUID_SIZE);
}

// How `token` is written in `column`; zero if it cannot be.
static uint32_t encode(enum column column, uint32_t token)
{
    unsigned kind = schema[column].kind;
    if (kind < CODED_FIRST)
        return token_table(token) == kind ? token_row(token) : 0;
    const struct coding *coding = &codings[kind - CODED_FIRST];
    for (unsigned tag = 0; tag < coding->tag_count; tag++)
        if (coding->tables[tag] == token_table(token))
            return token_row(token) << coding->tag_bits | tag;
    return 0;
}

// How many rows have a `column` that is below `value`.
static uint32_t count_below(const struct metadata *metadata, enum column column, uint32_t value)
{
    return COUNT_LEADING(at, metadata->tables[schema[column].table].count,
                         raw_cell(metadata, column, at + 1) < value);
}

uint32_t metadata_search(const struct metadata *metadata, enum column column, uint32_t target,
                         uint32_t previous)
{
    enum table table = schema[column].table;
    uint32_t key = encode(column, target);
    bool is_sorted = metadata->sorted_tables >> table & 1;
    uint32_t row =
        is_sorted && !previous ? count_below(metadata, column, key) : token_row(previous);
    while (key && ++row <= metadata->tables[table].count) {
        if (raw_cell(metadata, column, row) == key)
            return token_make(table, row);
        if (is_sorted)
            break;
    }
    return 0;
}

struct token_range metadata_rows(const struct metadata *metadata, enum table table)
{
    return (struct token_range){token_make(table, 1),
                                token_make(table, metadata->tables[table].count + 1)};
}

struct token_range metadata_list(const struct metadata *metadata, enum column column,
                                 uint32_t owner)
{
    uint32_t limit = metadata_rows(metadata, schema[column].kind).end;
    uint32_t first = metadata_get(metadata, column, owner);
    uint32_t end = metadata_get(metadata, column, owner + 1);
    if (!end || end > limit)
        end = limit;
    return (struct token_range){first && first < end ? first : end, end};
}

uint32_t metadata_list_owner(const struct metadata *metadata, enum column column, uint32_t member)
{
    if (token_table(member) != schema[column].kind || !metadata_has(metadata, member))
        return 0;
    return reference(schema[column].table, count_below(metadata, column, token_row(member) + 1));
}
