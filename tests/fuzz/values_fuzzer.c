// The input is the size of a type log, that log's entries, and an assembly. It stands as all of a
// process's memory, so the metadata and every object are somewhere in it too.
#include "jit/metadata/pe.h"
#include "plugin/values/attributes.h"
#include "plugin/values/objects.h"
#include "plugin/values/type_symbols.h"
#include "tests/fuzz/fuzzer.h"

enum {
    STORE_ADDRESS = 0x10000000,
    LOG_ADDRESS = 0x20000000,
    METADATA_ADDRESS = 0x30000000,
    ROWS_TRIED = 32,
};

struct process {
    struct bytes input;
    struct bytes log;
    struct bytes metadata;
    struct type_table table;
    struct arena arena;
};

static bool read_memory(void *context, uint64_t address, void *buffer, size_t size)
{
    struct process *process = context;
    struct type_log_header header = {process->log.size,
                                     .layout = {{8, 16}, 8, 8, 12, 0, 4, 48, 1, 1}};
    uint64_t log = LOG_ADDRESS;
    struct reader reader = reader_at(process->input, address);
    if (address == STORE_ADDRESS + offsetof(struct store_header, type_log))
        reader = reader_at((struct bytes){(uint8_t *)&log, sizeof(log)}, 0);
    else if (address == LOG_ADDRESS)
        reader = reader_at((struct bytes){(uint8_t *)&header, sizeof(header)}, 0);
    else if (address == LOG_ADDRESS + sizeof(header))
        reader = reader_at(process->log, 0);
    else if (address == METADATA_ADDRESS)
        reader = reader_at(process->metadata, 0);
    struct bytes bytes = reader_bytes(&reader, size);
    return bytes.data && memcpy(buffer, bytes.data, size);
}

static struct error *ask(void *context)
{
    struct process *process = context;
    for (uint32_t row = 1; row <= ROWS_TRIED; row++) {
        AUTO_JSON struct json json = {0};
        attributes_write(&json, &process->table, &process->arena, &(struct module){1, "", ""},
                         token_make(TABLE_METHOD_DEF, row));
        exception_write(&json, NULL, &process->table, row * sizeof(uint64_t));
        REQUIRE(json.text.size > 0);
    }
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct process process = {{data, size}};
    struct reader input = reader_at(process.input, 0);
    process.log = reader_bytes(&input, reader_u16(&input));
    struct pe_image image;
    if (accepts(pe_open(&image, reader_bytes(&input, reader_remaining(&input)), PE_FLAT)))
        process.metadata = image.metadata;
    type_table_init(&process.table, (struct target_memory){read_memory, .context = &process},
                    STORE_ADDRESS);
    struct type_symbols symbols = {0};
    struct type_object object;
    REQUIRE(accepts(type_table_refresh(&process.table)));
    REQUIRE(accepts(type_symbols_next(&symbols, &process.table, &object)));
    REQUIRE(accepts(arena_guard(&process.arena, ask, &process)));
    type_symbols_deinit(&symbols);
    type_table_deinit(&process.table);
    arena_deinit(&process.arena);
    return 0;
}
