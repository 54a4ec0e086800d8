#include "plugin/target/target.h"

#include <inttypes.h>

#include "jit/base/memory.h"
#include "plugin/target/state.h"

static bool read_identity(struct target_memory memory, uint64_t address,
                          struct store_identity *identity)
{
    return memory.read(memory.context, address, identity, sizeof(*identity)) &&
           memcmp(identity->magic, STORE_MAGIC, sizeof(identity->magic)) == 0 &&
           identity->address == address;
}

bool target_is_store(struct target_memory memory, uint64_t address)
{
    return read_identity(memory, address, &(struct store_identity){0});
}

struct error *target_create(struct target_memory memory, uint64_t address, struct target **target)
{
    struct store_identity identity;
    if (!read_identity(memory, address, &identity))
        return error_create("there is no store of jitlens at 0x%" PRIx64, address);
    if (identity.version != STORE_VERSION)
        return error_create("the store has format version %u, and this jitlens reads version %d: "
                            "use the jitlens that the program ran with",
                            identity.version, STORE_VERSION);
    if (identity.checksum != store_identity_checksum(&identity))
        return error_create("the store's header is overwritten");
    *target = memory_allocate(sizeof(**target));
    if (!*target)
        return &error_no_memory;
    (*target)->memory = memory;
    (*target)->address = address;
    (*target)->status = (struct target_status){.runtime = "", .runtime_version = ""};
    return NULL;
}

static void forget_chunk(struct target *target, struct target_chunk *chunk)
{
    target_retire_supplements(target, chunk);
    chunk_view_destroy(chunk->view);
    memory_free(chunk);
}

void target_destroy(struct target *target)
{
    if (!target)
        return;
    for (size_t slot = 0; slot < target->chunks_by_serial.capacity; slot++) {
        if (target->chunks_by_serial.entries[slot].key)
            forget_chunk(target, target->chunks_by_serial.entries[slot].pointer);
    }
    for (struct supplement *earlier; target->stale; target->stale = earlier) {
        earlier = target->stale->earlier;
        memory_free(target->stale);
    }
    map_deinit(&target->chunks_by_serial);
    map_deinit(&target->given_for_stacks);
    writer_deinit(&target->views);
    arena_deinit(&target->cache);
    error_destroy(target->damage);
    memory_free(target->supplement_object);
    memory_free(target);
}

static const char *safe_text(char *text, size_t size)
{
    text[size - 1] = 0;
    text_defuse(text, strlen(text));
    return text;
}

static struct error *read_header(struct target *target)
{
    struct store_header *header = &target->header;
    if (!target->memory.read(target->memory.context, target->address, header,
                             offsetof(struct store_header, control)))
        return error_create("the store's header at 0x%" PRIx64 " cannot be read", target->address);

    struct target_status *status = &target->status;
    status->runtime = safe_text(header->identity.runtime, STORE_NAME_SIZE);
    status->runtime_version = safe_text(header->identity.runtime_version, STORE_NAME_SIZE);
    status->counts = header->counts;
    status->ways = header->runtime;
    status->first_loss =
        header->counts.lost ? safe_text(header->first_loss, STORE_LINE_SIZE) : NULL;
    status->note_count =
        header->note_count < STORE_NOTE_LIMIT ? header->note_count : STORE_NOTE_LIMIT;
    for (uint32_t index = 0; index < status->note_count; index++)
        status->notes[index] = safe_text(header->notes[index], STORE_LINE_SIZE);
    return NULL;
}

static struct target_chunk *find_or_add_chunk(struct target *target, uint64_t serial)
{
    struct map_entry *entry = map_find(&target->chunks_by_serial, serial);
    if (entry)
        return entry->pointer;
    struct target_chunk *chunk = memory_allocate(sizeof(*chunk));
    entry = chunk ? map_insert(&target->chunks_by_serial, serial) : NULL;
    if (!entry) {
        memory_free(chunk);
        return NULL;
    }
    chunk->serial = serial;
    return entry->pointer = chunk;
}

// Serials fall along the list, so the walk ends whatever the links hold.
static struct error *walk_chunks(struct target *target, uint64_t *broken_link,
                                 struct refresh *refresh)
{
    uint64_t bound = UINT64_MAX;
    struct store_chunk entry;
    for (uint64_t address = target->header.first_chunk; address; address = entry.next) {
        if (!target->memory.read(target->memory.context, address, &entry, sizeof(entry)) ||
            !entry.serial || entry.serial >= bound || entry.object != address + sizeof(entry)) {
            *broken_link = address;
            break;
        }
        bound = entry.serial;
        struct target_chunk *chunk = find_or_add_chunk(target, entry.serial);
        if (!chunk)
            return &error_no_memory;
        TRY(chunk_view_update(target->memory, address, &entry, &chunk->view, refresh));
        writer_bytes(&target->views, &chunk, sizeof(chunk));
        if (target->views.failed)
            return &error_no_memory;
        chunk->seen_in = target->refresh_count;
    }
    return NULL;
}

// A removal may move a later entry into the slot, so the slot is looked at again.
static void forget_unseen_chunks(struct target *target, struct refresh *refresh)
{
    struct map *chunks = &target->chunks_by_serial;
    for (size_t slot = 0; slot < chunks->capacity;) {
        struct target_chunk *chunk = chunks->entries[slot].pointer;
        if (!chunk || chunk->seen_in == target->refresh_count) {
            slot++;
            continue;
        }
        map_remove(chunks, chunk->serial);
        forget_chunk(target, chunk);
        refresh->has_dropped = true;
    }
}

static void sum_up(struct target *target, uint64_t broken_link)
{
    struct target_status *status = &target->status;
    status->chunk_count = (uint32_t)(target->views.size / sizeof(struct target_chunk *));
    status->record_count = 0;
    status->decision_count = 0;
    const struct chunk_view *damaged = NULL;
    for (uint32_t index = 0; index < status->chunk_count; index++) {
        const struct chunk_view *view = target_chunk(target, index)->view;
        status->record_count += view->live_count;
        status->decision_count += view->decision_count;
        if (view->damage && !damaged)
            damaged = view;
    }

    error_destroy(target->damage);
    target->damage = NULL;
    if (broken_link)
        target->damage = error_create("the store is damaged, and only %" PRIu64 " of its methods "
                                      "can be read: its list breaks off at 0x%" PRIx64,
                                      status->record_count, broken_link);
    else if (damaged)
        target->damage =
            error_create("the store is damaged, and only %" PRIu64 " of its methods "
                         "can be read: in chunk %" PRIu64 ", %s",
                         status->record_count, damaged->entry.serial, damaged->damage->message);
    status->damage = target->damage ? target->damage->message : NULL;
}

struct error *target_refresh(struct target *target)
{
    TRY(read_header(target));
    target->refresh_count++;
    writer_clear(&target->views);
    uint64_t broken_link = 0;
    struct refresh refresh = {target->refresh_count};
    struct error *error = walk_chunks(target, &broken_link, &refresh);
    forget_unseen_chunks(target, &refresh);
    sum_up(target, broken_link);
    target->status.epoch += refresh.has_dropped;
    if (refresh.has_added || refresh.has_dropped) {
        target->status.generation++;
        arena_deinit(&target->cache);
        target->codes = (struct code_list){0};
        target->methods = (struct method_list){0};
        target->modules = (struct module_list){0};
    }
    return error;
}

bool target_has_lost_code(const struct target *target)
{
    uint64_t withdrawn;
    uint64_t address = target->address + offsetof(struct store_header, counts.withdrawn);
    return target->memory.read(target->memory.context, address, &withdrawn, sizeof(withdrawn)) &&
           withdrawn != target->status.counts.withdrawn;
}

const struct target_status *target_status(const struct target *target)
{
    return &target->status;
}

struct error *target_set_patterns(struct target *target, struct bytes patterns)
{
    if (patterns.size > STORE_PATTERNS_SIZE)
        return error_create("the breakpoints' locations take more than %d bytes",
                            STORE_PATTERNS_SIZE);
    struct target_memory memory = target->memory;
    uint64_t text = target->address + offsetof(struct store_header, control.patterns);
    uint64_t size = target->address + offsetof(struct store_header, control.patterns_size);
    if (!memory.write ||
        (patterns.size && !memory.write(memory.context, text, patterns.data, patterns.size)) ||
        !memory.write(memory.context, size, &(uint32_t){patterns.size}, sizeof(uint32_t)))
        return error_create("the process's memory cannot be written");
    return NULL;
}
