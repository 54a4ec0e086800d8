#include "jit/base/memory.h"
#include "jit/metadata/pdb.h"
#include "tests/fuzz/fuzzer.h"

// Opens the tables directly, since a mutated PDB would seldom match any assembly.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    __attribute__((cleanup(pdb_deinit))) struct pdb pdb = {0};
    if (!accepts(metadata_open(&pdb.metadata, (struct bytes){data, size})))
        return 0;
    pdb.documents =
        memory_allocate((pdb.metadata.tables[TABLE_DOCUMENT].count + 1) * sizeof(char *));
    AUTO_ARENA struct arena arena = {0};
    for (uint32_t row = 0; row <= pdb.metadata.tables[TABLE_METHOD_DEBUG].count + 1; row++) {
        struct sequence_points points;
        accepts(pdb_sequence_points(&pdb, token_make(TABLE_METHOD_DEF, row), &arena, &points));
        REQUIRE(points.count <= size);
        for (uint32_t index = 0; index < points.count; index++) {
            REQUIRE(points.items[index].position.file);
            REQUIRE(index == 0 ||
                    points.items[index].il_offset > points.items[index - 1].il_offset);
        }
    }
    return 0;
}
