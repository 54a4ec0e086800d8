#include "plugin/values/type_table.h"

#include "jit/record/string_pool.h"

enum {
    LOG_SIZE_LIMIT = 1024 * 1024 * 1024,
};

uint64_t type_table_peek(const struct type_table *table, uint64_t address, size_t size)
{
    uint64_t value = 0;
    bool is_read = table->memory.read(table->memory.context, address, &value, size);
    return is_read ? value : 0;
}

const struct type_entry *type_table_entry(const struct type_table *table, uint64_t handle)
{
    const struct map_entry *entry = handle ? map_find(&table->by_handle, handle) : NULL;
    return entry ? entry->pointer : NULL;
}

uint64_t type_table_element(struct type_table *table, uint64_t handle)
{
    const struct type_entry *entry = type_table_entry(table, handle);
    if (entry)
        return type_entry_is_array(entry) ? entry->arguments[0] : 0;
    const struct object_layout *layout = &table->header.layout;
    uint64_t flags = type_table_peek(table, handle, sizeof(uint32_t));
    if (!layout->array_flags_mask || (flags & layout->array_flags_mask) != layout->array_flags)
        return 0;
    return type_table_peek(table, handle + layout->handle_element, sizeof(uint64_t));
}

static bool identify(struct type_source *source, uint64_t handle, struct type_entry *entry)
{
    struct type_table *table = (struct type_table *)source;
    const struct type_entry *logged = type_table_entry(table, handle);
    if (logged) {
        *entry = *logged;
        return true;
    }
    uint64_t element = type_table_element(table, handle);
    if (!element)
        return false;
    // An empty array takes a word before the object, the header, and its bounds if it has any.
    const struct object_layout *layout = &table->header.layout;
    uint64_t size = type_table_peek(table, handle + layout->handle_instance_size, sizeof(uint32_t));
    uint64_t rank = (size - sizeof(uint64_t) - layout->arrays.items) / BOUND_SIZE / 2;
    *entry = (struct type_entry){
        .handle = handle,
        .definition = "",
        .rank = (uint8_t)rank,
        .arguments = arena_copy(source->arena, &element, sizeof(element)),
        .argument_count = 1,
    };
    return rank <= RANK_LIMIT;
}

void type_table_init(struct type_table *table, struct target_memory memory, uint64_t store)
{
    *table = (struct type_table){
        .source = {identify, &table->arena},
        .memory = memory,
        .store = store,
        .by_handle.arena = &table->arena,
        .modules.arena = &table->arena,
        .metadata.memory = memory,
    };
}

void type_table_deinit(struct type_table *table)
{
    metadata_cache_deinit(&table->metadata);
    arena_deinit(&table->arena);
}

static void start_epoch(struct type_table *table)
{
    uint64_t epoch = table->epoch;
    type_table_deinit(table);
    type_table_init(table, table->memory, table->store);
    table->epoch = epoch + 1;
}

struct addition {
    struct type_table *table;
    uint64_t address;
    size_t size;
};

static void add_entry(struct type_table *table, const struct type_entry *decoded)
{
    struct type_entry *entry = arena_copy(&table->arena, decoded, sizeof(*decoded));
    text_defuse((char *)entry->definition, strlen(entry->definition));
    *ARRAY_PUSH(&table->arena, &table->entries) = entry;
    map_insert(&table->by_handle, entry->handle)->pointer = entry;
    if (entry->module.id && entry->module.path)
        map_insert(&table->modules, entry->module.id)->pointer = &entry->module;
}

static struct error *add_entries(void *context)
{
    const struct addition *addition = context;
    struct type_table *table = addition->table;
    void *bytes = arena_allocate(&table->arena, 1, addition->size);
    if (!table->memory.read(table->memory.context, addition->address, bytes, addition->size))
        return NULL;
    struct reader reader = reader_at((struct bytes){bytes, addition->size}, 0);
    while (reader_remaining(&reader)) {
        struct type_entry entry = type_entry_decode(&reader, &table->arena);
        if (!reader.failed)
            add_entry(table, &entry);
    }
    // What made a type vague may be among the new ones.
    for (size_t slot = 0; slot < table->source.known.capacity; slot++) {
        struct map_entry *known = &table->source.known.entries[slot];
        if (known->pointer && ((const struct type *)known->pointer)->is_vague)
            known->pointer = NULL;
    }
    return NULL;
}

struct error *type_table_refresh(struct type_table *table)
{
    uint64_t log = type_table_peek(table, table->store + offsetof(struct store_header, type_log),
                                   sizeof(uint64_t));
    struct type_log_header header;
    if (!log || !table->memory.read(table->memory.context, log, &header, sizeof(header)) ||
        header.size > LOG_SIZE_LIMIT)
        header = (struct type_log_header){0};
    if (header.generation != table->header.generation || header.size < table->header.size)
        start_epoch(table);
    struct addition addition = {table, log + sizeof(header) + table->header.size,
                                header.size - table->header.size};
    table->header = header;
    return addition.size ? arena_guard(&table->arena, add_entries, &addition) : NULL;
}

struct question {
    struct type_table *table;
    uint64_t handle;
    const struct type *answer;
};

static struct error *answer(void *context)
{
    struct question *question = context;
    question->answer = type_from_handle(&question->table->source, question->handle);
    return NULL;
}

const struct type *type_table_type(struct type_table *table, uint64_t handle)
{
    struct question question = {table, handle, &type_unknown};
    error_destroy(arena_guard(&table->arena, answer, &question));
    return question.answer;
}

const struct metadata *type_table_metadata(struct type_table *table, uint64_t module_id)
{
    const struct map_entry *entry = module_id ? map_find(&table->modules, module_id) : NULL;
    return entry ? metadata_cache_find(&table->metadata, entry->pointer) : NULL;
}
