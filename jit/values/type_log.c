#include "jit/values/type_log.h"

#include <pthread.h>
#include <xxhash.h>

#include "jit/agent/agent.h"
#include "jit/base/memory.h"
#include "jit/values/captures.h"

enum {
    FIRST_CAPACITY = 64 * 1024,
};

#define LAID_OUT (UINT64_C(1) << 63)

struct log {
    struct type_log_header header;
    uint8_t entries[];
};

// Never held across a call into a runtime.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct log *current;
static size_t capacity;
static struct map offsets;   // by handle: the offset of its entry, and LAID_OUT
static struct map modules;   // the ids of those that an entry describes
static struct map generated; // from the key of a closure or a state machine to its handle

static void note_loss(struct error *error)
{
    if (error)
        agent_note("the fields of some types cannot be shown: %s", error->message);
    error_destroy(error);
}

static struct bytes entries(void)
{
    return current ? (struct bytes){current->entries, current->header.size} : (struct bytes){0};
}

// The debugger sees the old log or the new one, and each is whole.
static struct error *move(struct type_log_header header, const uint8_t *content, size_t room)
{
    struct log *log = memory_resize(NULL, sizeof(*log) + room);
    if (!log)
        return &error_no_memory;
    log->header = header;
    if (header.size)
        memcpy(log->entries, content, header.size);
    agent_place_type_log(log, (int64_t)room - (int64_t)capacity);
    memory_free(current);
    current = log;
    capacity = room;
    return NULL;
}

void type_log_start(const struct object_layout *layout)
{
    note_loss(move((struct type_log_header){.layout = *layout}, NULL, FIRST_CAPACITY));
}

struct run {
    struct type_source source;
    void (*work)(struct type_source *, uint64_t handle);
    uint64_t handle;
};

static struct error *run_work(void *context)
{
    struct run *run = context;
    run->work(&run->source, run->handle);
    return NULL;
}

void type_log_run(struct type_source source, void (*work)(struct type_source *, uint64_t handle),
                  uint64_t handle)
{
    struct arena_room room;
    AUTO_ARENA struct arena arena = arena_in(&room);
    source.arena = &arena;
    note_loss(arena_guard(&arena, run_work, &(struct run){source, work, handle}));
}

static bool has(uint64_t handle, bool is_laid_out)
{
    const struct map_entry *entry = map_find(&offsets, handle);
    return !current || (entry && (!is_laid_out || entry->value & LAID_OUT));
}

bool type_log_has(uint64_t handle, bool is_laid_out)
{
    pthread_mutex_lock(&lock);
    bool is_there = has(handle, is_laid_out);
    pthread_mutex_unlock(&lock);
    return is_there;
}

bool type_log_names_fields(const char *definition)
{
    return strcmp(definition, EXCEPTION_TYPE_NAME) == 0 ||
           strcmp(definition, AGGREGATE_TYPE_NAME) == 0 ||
           strcmp(definition, COLLECTION_TYPE_NAME) == 0;
}

static uint64_t generated_key(struct arena *arena, uint64_t module, const struct type *type)
{
    const char *name = type_shared(arena, type)->value.name;
    return XXH3_64bits_withSeed(name, strlen(name), module) | 1;
}

static struct error *put(struct map *map, uint64_t key, uint64_t value)
{
    struct map_entry *entry = key ? map_insert(map, key) : NULL;
    if (entry)
        entry->value = value;
    return key && !entry ? &error_no_memory : NULL;
}

static struct error *put_offset(const struct type_entry *entry, size_t offset)
{
    return put(&offsets, entry->handle, offset | (entry->size ? LAID_OUT : 0));
}

static struct error *append(const struct type_entry *entry, uint64_t key)
{
    static struct writer encoded;
    if (has(entry->handle, entry->size > 0))
        return NULL;
    writer_clear(&encoded);
    type_entry_encode(&encoded, entry, entry->module.id && !map_find(&modules, entry->module.id));
    if (encoded.failed)
        return &error_no_memory;
    size_t offset = current->header.size;
    if (encoded.size > capacity - offset)
        TRY(move(current->header, current->entries, 2 * capacity + encoded.size));
    TRY(put_offset(entry, offset));
    memcpy(current->entries + offset, encoded.data, encoded.size);
    __atomic_store_n(&current->header.size, offset + encoded.size, __ATOMIC_RELEASE);
    TRY(put(&modules, entry->module.id, true));
    return put(&generated, key, entry->handle);
}

void type_log_add(struct type_source *source, const struct type_entry *entry)
{
    uint64_t key = 0;
    if (captures_classify(entry->definition) != GENERATED_NONE)
        key =
            generated_key(source->arena, entry->module.id, type_from_handle(source, entry->handle));
    pthread_mutex_lock(&lock);
    struct error *error = append(entry, key);
    pthread_mutex_unlock(&lock);
    note_loss(error);
}

struct search {
    struct arena *arena;
    uint64_t key;
    struct type_entry found;
};

static struct error *search_generated(void *context)
{
    struct search *search = context;
    const struct map_entry *handle = map_find(&generated, search->key);
    const struct map_entry *offset = handle ? map_find(&offsets, handle->value) : NULL;
    if (!offset)
        return NULL;
    struct reader reader = reader_at(entries(), offset->value & ~LAID_OUT);
    struct type_entry entry = type_entry_decode(&reader, search->arena);
    search->found = (struct type_entry){.fields = entry.fields, .field_count = entry.field_count};
    return NULL;
}

struct type_entry type_log_find_generated(struct arena *arena, const struct module *module,
                                          const struct type *type)
{
    struct search search = {arena, generated_key(arena, module->id, type)};
    pthread_mutex_lock(&lock);
    struct error *error = arena_guard(arena, search_generated, &search);
    pthread_mutex_unlock(&lock);
    note_loss(error);
    return search.found;
}

struct sweep {
    struct arena arena;
    uint64_t module;
    ARRAY(struct type_entry) entries;
    struct map dead;
    struct writer kept;
};

// An argument may be logged after the type that has it, so one pass may not be enough.
static bool mark_dead(struct sweep *sweep)
{
    size_t before = sweep->dead.count;
    for (uint32_t index = 0; index < sweep->entries.count; index++) {
        const struct type_entry *entry = &sweep->entries.items[index];
        bool is_dead = entry->module.id == sweep->module;
        for (uint32_t which = 0; which < entry->argument_count; which++)
            is_dead |= map_find(&sweep->dead, entry->arguments[which]) != NULL;
        if (is_dead)
            map_insert(&sweep->dead, entry->handle);
    }
    return sweep->dead.count > before;
}

static void drop_dead_keys(struct sweep *sweep)
{
    ARRAY(uint64_t) keys = {0};
    for (size_t slot = 0; slot < generated.capacity; slot++) {
        const struct map_entry *entry = &generated.entries[slot];
        if (entry->key && map_find(&sweep->dead, entry->value))
            *ARRAY_PUSH(&sweep->arena, &keys) = entry->key;
    }
    for (uint32_t index = 0; index < keys.count; index++)
        map_remove(&generated, keys.items[index]);
}

static struct error *sweep_module(void *context)
{
    struct sweep *sweep = context;
    struct map descriptions = {.arena = &sweep->arena};
    for (struct reader reader = reader_at(entries(), 0); reader_remaining(&reader);) {
        struct type_entry entry = type_entry_decode(&reader, &sweep->arena);
        *ARRAY_PUSH(&sweep->arena, &sweep->entries) = entry;
        if (entry.module.path)
            map_insert(&descriptions, entry.module.id)->value = sweep->entries.count;
    }
    while (mark_dead(sweep)) {
    }
    drop_dead_keys(sweep);

    map_deinit(&modules);
    for (uint32_t index = 0; index < sweep->entries.count; index++) {
        struct type_entry entry = sweep->entries.items[index];
        if (map_find(&sweep->dead, entry.handle)) {
            map_remove(&offsets, entry.handle);
            continue;
        }
        bool is_first = entry.module.id && !map_find(&modules, entry.module.id);
        if (is_first)
            entry.module =
                sweep->entries.items[map_find(&descriptions, entry.module.id)->value - 1].module;
        TRY(put(&modules, entry.module.id, true));
        TRY(put_offset(&entry, sweep->kept.size));
        type_entry_encode(&sweep->kept, &entry, is_first);
    }
    struct type_log_header header = current->header;
    header.size = sweep->kept.size;
    header.generation++;
    return sweep->kept.failed ? &error_no_memory : move(header, sweep->kept.data, capacity);
}

// Better no types at all than an old one at a handle that the runtime reuses.
static void abandon(void)
{
    agent_place_type_log(NULL, -(int64_t)capacity);
    memory_free(current);
    current = NULL;
    map_deinit(&offsets);
}

void type_log_forget_module(const struct module *module)
{
    struct sweep sweep = {.module = module->id, .dead.arena = &sweep.arena};
    pthread_mutex_lock(&lock);
    struct error *error = current && map_find(&modules, module->id)
                              ? arena_guard(&sweep.arena, sweep_module, &sweep)
                              : NULL;
    if (error)
        abandon();
    pthread_mutex_unlock(&lock);
    note_loss(error);
    writer_deinit(&sweep.kept);
    arena_deinit(&sweep.arena);
}
