#include "plugin/target/chunk_view.h"

#include <inttypes.h>
#include <stdlib.h>

#include "jit/base/memory.h"
#include "jit/base/search.h"

// Strings never move, so an open chunk has room for more than it is likely to get.
enum {
    STRINGS_ROOM = 2 * 1024 * 1024
};

struct error *object_read_head(struct target_memory memory, const struct store_chunk *entry,
                               struct object *object)
{
    if (!memory.read(memory.context, entry->object, object, sizeof(*object)))
        return error_create("its memory at 0x%" PRIx64 " cannot be read", entry->object);
    if (memcmp(object->header.e_ident, ELFMAG, SELFMAG) != 0 || !object_sections(object) ||
        object->size != entry->object_size || object->size > OBJECT_SIZE_LIMIT)
        return error_create("its ELF header is overwritten");
    return NULL;
}

static struct error *check_section(const struct object *object, enum section section)
{
    const Elf64_Shdr *header = &object_sections(object)[section];
    if (header->sh_offset > object->size || header->sh_size > object->size - header->sh_offset)
        return error_create("its section %s is out of range", section_name(section));
    return NULL;
}

// Reads a checked section from `offset` to its end.
static struct error *read_rest(struct target_memory memory, const struct store_chunk *entry,
                               const Elf64_Shdr *section, size_t offset, uint8_t *buffer)
{
    uint64_t address = entry->object + section->sh_offset + offset;
    if (!buffer)
        return &error_no_memory;
    if (section->sh_size > offset &&
        !memory.read(memory.context, address, buffer, section->sh_size - offset))
        return error_create("its memory at 0x%" PRIx64 " cannot be read", address);
    return NULL;
}

struct error *object_read_section(struct target_memory memory, const struct store_chunk *entry,
                                  const struct object *object, enum section section,
                                  struct arena *arena, struct bytes *bytes)
{
    TRY(check_section(object, section));
    const Elf64_Shdr *header = &object_sections(object)[section];
    uint8_t *data = ARENA_NEW(arena, uint8_t, header->sh_size);
    *bytes = (struct bytes){data, header->sh_size};
    return read_rest(memory, entry, header, 0, data);
}

// Adds to the catalog what the object has gained since the view last read it.
static struct error *extend_catalog(struct target_memory memory, const struct object *object,
                                    struct chunk_view *view)
{
    TRY(check_section(object, SECTION_RECORDS));
    TRY(check_section(object, SECTION_STRINGS));
    const Elf64_Shdr *records = &object_sections(object)[SECTION_RECORDS];
    const Elf64_Shdr *strings = &object_sections(object)[SECTION_STRINGS];
    if (!view->strings) {
        view->strings_capacity = strings->sh_size + (view->entry.is_sealed ? 0 : STRINGS_ROOM);
        view->strings = memory_resize(NULL, view->strings_capacity);
        if (!view->strings)
            return &error_no_memory;
    }
    size_t size = records->sh_size - view->records_size;
    uint8_t *entries = ARENA_NEW(&view->arena, uint8_t, size);
    TRY(read_rest(memory, &view->entry, records, view->records_size, entries));
    size_t known = view->catalog.strings.size;
    TRY(read_rest(memory, &view->entry, strings, known, view->strings + known));
    struct error *error =
        catalog_read(&view->arena, (struct bytes){entries, size},
                     (struct bytes){view->strings, strings->sh_size}, &view->catalog);
    text_defuse((char *)view->strings + known, view->catalog.strings.size - known);
    return error;
}

// At one address, the later record sorts last.
static int compare_codes(const void *first_item, const void *second_item)
{
    const struct code *first = *(const struct code *const *)first_item;
    const struct code *second = *(const struct code *const *)second_item;
    if (first->start != second->start)
        return first->start < second->start ? -1 : 1;
    return (first > second) - (first < second);
}

// The first `known` codes were indexed before.
static struct error *index_codes(struct chunk_view *view, uint32_t known, uint64_t arrival)
{
    uint32_t count = view->catalog.codes.count;
    const struct record **records = memory_resize(view->records, count * sizeof(*records));
    view->records = records ? records : view->records;
    memory_free(view->by_address);
    view->by_address = memory_allocate(count * sizeof(*view->by_address));
    if (!view->by_address || !records)
        return &error_no_memory;
    view->live_count = 0;
    view->decision_count = 0;
    for (uint32_t index = 0; index < count; index++) {
        struct code *code = &view->catalog.codes.items[index];
        if (index >= known) {
            code->arrival = arrival;
            records[index] = NULL;
        }
        if (!code->is_withdrawn) {
            view->by_address[view->live_count++] = code;
            view->decision_count += code->decision_count;
        }
    }
    qsort(view->by_address, view->live_count, sizeof(*view->by_address), compare_codes);
    return NULL;
}

void chunk_view_destroy(struct chunk_view *view)
{
    if (!view)
        return;
    error_destroy(view->damage);
    arena_deinit(&view->arena);
    memory_free(view->strings);
    memory_free(view->records);
    memory_free(view->by_address);
    memory_free(view);
}

static bool can_extend(const struct chunk_view *view, const struct object *object)
{
    const Elf64_Shdr *sections = object_sections(object);
    return !view->damage && sections[SECTION_RECORDS].sh_size > view->records_size &&
           sections[SECTION_STRINGS].sh_size >= view->catalog.strings.size &&
           sections[SECTION_STRINGS].sh_size <= view->strings_capacity;
}

struct error *chunk_view_update(struct target_memory memory, uint64_t address,
                                const struct store_chunk *entry, struct chunk_view **slot,
                                struct refresh *refresh)
{
    struct chunk_view *view = *slot;
    // In a running process, a chunk that moves while it is read seems damaged.
    bool lost_nothing = view && view->entry.withdrawals == entry->withdrawals &&
                        (!view->damage || view->address == address);
    bool is_current = lost_nothing && view->entry.is_sealed;
    struct object object;
    struct error *damage = is_current ? NULL : object_read_head(memory, entry, &object);
    uint64_t records_size =
        is_current || damage ? 0 : object_sections(&object)[SECTION_RECORDS].sh_size;
    is_current |= lost_nothing && view->records_size == records_size;
    if (!is_current && (!lost_nothing || damage || !can_extend(view, &object))) {
        refresh->has_dropped |= view != NULL;
        chunk_view_destroy(view);
        *slot = view = memory_allocate(sizeof(*view));
    }
    if (view) {
        view->address = address;
        view->entry = *entry;
    }
    if (!view || is_current) {
        error_destroy(damage);
        return view ? NULL : &error_no_memory;
    }

    refresh->has_added = true;
    uint32_t known = view->catalog.codes.count;
    view->damage = damage ? damage : extend_catalog(memory, &object, view);
    view->records_size = records_size;
    if (view->damage != &error_no_memory && !index_codes(view, known, refresh->number))
        return NULL;
    refresh->has_dropped = true;
    chunk_view_destroy(view);
    *slot = NULL;
    return &error_no_memory;
}

const struct code *chunk_view_code_at(const struct chunk_view *view, uint64_t address)
{
    uint32_t started = COUNT_LEADING(at, view->live_count, view->by_address[at]->start <= address);
    const struct code *code = started ? view->by_address[started - 1] : NULL;
    return code && address - code->start < code->size ? code : NULL;
}
