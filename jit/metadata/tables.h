// The table engine for ECMA-335 metadata (II.22 and II.24) and for Portable PDBs, which share its
// format. It borrows the bytes, allocates nothing, and answers a bad index with zero or nothing.
#pragma once

#include "jit/base/error.h"
#include "jit/base/reader.h"

enum table {
#define TABLE(name, number) TABLE_##name = (number),
#define COLUMN(...)
#include "jit/metadata/tables.def"
#undef TABLE
#undef COLUMN
    TABLE_COUNT,
};

// METHOD_DEF_NAME, TYPE_DEF_EXTENDS and so on.
enum column {
#define TABLE(...)
#define COLUMN(table, name, kind) table##_##name,
#include "jit/metadata/tables.def"
#undef TABLE
#undef COLUMN
    COLUMN_COUNT,
};

enum {
    TOKEN_ROW_BITS = 24,
    GUID_SIZE = 16,
    PDB_ID_SIZE = 20,
};

static inline uint32_t token_make(enum table table, uint32_t row)
{
    return (uint32_t)table << TOKEN_ROW_BITS | row;
}

static inline enum table token_table(uint32_t token)
{
    return (enum table)(token >> TOKEN_ROW_BITS);
}

static inline uint32_t token_row(uint32_t token)
{
    return token & ((1U << TOKEN_ROW_BITS) - 1);
}

struct metadata {
    struct bytes strings;
    struct bytes blobs;
    struct bytes guids;
    struct bytes pdb_id; // empty unless this is a Portable PDB
    uint64_t sorted_tables;
    struct {
        const uint8_t *rows;
        uint32_t count;
        uint32_t row_size;
    } tables[TABLE_COUNT];
    struct {
        uint8_t offset;
        uint8_t width;
    } columns[COLUMN_COUNT];
};

// `bytes` begins with the metadata root, "BSJB".
struct error *metadata_open(struct metadata *metadata, struct bytes bytes);

bool metadata_has(const struct metadata *metadata, uint32_t token);

// These read `column` in the row of `token`, which must be of that column's table. A reference to
// another row comes back as a token, and a null one as zero.
uint32_t metadata_get(const struct metadata *metadata, enum column column, uint32_t token);
const char *metadata_string(const struct metadata *metadata, enum column column, uint32_t token);
struct bytes metadata_blob(const struct metadata *metadata, enum column column, uint32_t token);
struct bytes metadata_guid(const struct metadata *metadata, enum column column, uint32_t token);

struct bytes metadata_blob_at(const struct metadata *metadata, uint32_t heap_offset);

// The next row after `previous` (zero at first) whose `column` refers to `target`, or zero.
// `column` is the one that its table is sorted by, such as CUSTOM_ATTRIBUTE_PARENT.
uint32_t metadata_search(const struct metadata *metadata, enum column column, uint32_t target,
                         uint32_t previous);

// The tokens from `first` up to, but without, `end`.
struct token_range {
    uint32_t first;
    uint32_t end;
};

struct token_range metadata_rows(const struct metadata *metadata, enum table table);

// For a column that starts a run of rows, such as TYPE_DEF_METHODS: the run, and its inverse.
struct token_range metadata_list(const struct metadata *metadata, enum column column,
                                 uint32_t owner);
uint32_t metadata_list_owner(const struct metadata *metadata, enum column column, uint32_t member);
