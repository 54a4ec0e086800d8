#include "jit/metadata/mdb.h"
#include "jit/metadata/tables.h"
#include "tests/fuzz/fuzzer.h"

enum {
    GUID_OFFSET = 16,
    METHODS_TRIED = 64,
};

// Takes the file's own GUID for the module's, since a mutated file would seldom match any.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t mvid[GUID_SIZE] = {0};
    if (size >= GUID_OFFSET + GUID_SIZE)
        memcpy(mvid, data + GUID_OFFSET, GUID_SIZE);
    __attribute__((cleanup(mdb_deinit))) struct mdb mdb = {0};
    writer_bytes(&mdb.content, data, size);
    enum symbols_state state;
    REQUIRE(accepts(mdb_open(&mdb, mvid, &state)));
    AUTO_ARENA struct arena arena = {0};
    for (uint32_t row = 0; row < METHODS_TRIED; row++) {
        struct sequence_points points;
        accepts(mdb_sequence_points(&mdb, token_make(TABLE_METHOD_DEF, row), &arena, &points));
        REQUIRE(points.count <= (state == SYMBOLS_LOADED ? size : 0));
        for (uint32_t index = 0; index < points.count; index++) {
            REQUIRE(strlen(points.items[index].position.file) < size);
            REQUIRE(index == 0 ||
                    points.items[index].il_offset > points.items[index - 1].il_offset);
        }
    }
    return 0;
}
