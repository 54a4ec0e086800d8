// An assembly: the PE container, every table, signatures, names, and an embedded PDB.
#include "jit/metadata/assembly.h"
#include "tests/fuzz/fuzzer.h"

enum {
    METHOD_LIMIT = 200,
};

static void read_last_rows(const struct metadata *metadata)
{
    static const enum table tables[] = {
#define TABLE(...)
#define COLUMN(table, ...) TABLE_##table,
#include "jit/metadata/tables.def"
    };
    for (unsigned column = 0; column < COLUMN_COUNT; column++) {
        uint32_t last = metadata_rows(metadata, tables[column]).end - 1;
        REQUIRE(strlen(metadata_string(metadata, column, last)) <= metadata->strings.size);
        REQUIRE(metadata_blob(metadata, column, last).size <= metadata->blobs.size);
        REQUIRE(metadata_get(metadata, column, last + 1) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    __attribute__((cleanup(assembly_deinit))) struct assembly assembly;
    struct module module = {.path = ""};
    if (!accepts(assembly_open(&assembly, (struct bytes){data, size}, PE_FLAT)) ||
        !accepts(assembly_describe(&assembly, &module)))
        return 0;
    read_last_rows(&assembly.metadata);
    AUTO_ARENA struct arena arena = {0};
    struct token_range methods = metadata_rows(&assembly.metadata, TABLE_METHOD_DEF);
    for (uint32_t token = methods.first; token < methods.end && token_row(token) < METHOD_LIMIT;
         token++) {
        struct method method;
        if (accepts(assembly_describe_method(&assembly, token, (struct instantiation){0}, &arena,
                                             &method)))
            REQUIRE(method.parameters[0] == '(' && method.il_size <= size);
        struct sequence_points points;
        accepts(pdb_sequence_points(&assembly.pdb, token, &arena, &points));
    }
    return 0;
}
