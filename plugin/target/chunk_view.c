#include "plugin/target/chunk_view.h"

#include <inttypes.h>
#include <stdlib.h>

#include "jit/base/memory.h"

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

struct error *object_read_section(struct target_memory memory, const struct store_chunk *entry,
                                  const struct object *object, enum section section,
                                  struct arena *arena, struct bytes *bytes)
{
    const Elf64_Shdr *header = &object_sections(object)[section];
    if (header->sh_offset > object->size || header->sh_size > object->size - header->sh_offset)
        return error_create("its section %s is out of range", section_name(section));
    uint8_t *data = ARENA_NEW(arena, uint8_t, header->sh_size);
    if (!data)
        return &error_no_memory;
    uint64_t address = entry->object + header->sh_offset;
    if (header->sh_size && !memory.read(memory.context, address, data, header->sh_size))
        return error_create("its memory at 0x%" PRIx64 " cannot be read", address);
    *bytes = (struct bytes){data, header->sh_size};
    return NULL;
}

static struct error *read_catalog(struct target_memory memory, const struct object *object,
                                  struct chunk_view *view)
{
    struct bytes records;
    struct bytes strings;
    TRY(object_read_section(memory, &view->entry, object, SECTION_RECORDS, &view->arena, &records));
    TRY(object_read_section(memory, &view->entry, object, SECTION_STRINGS, &view->arena, &strings));
    struct error *error = catalog_read(&view->arena, records, strings, &view->catalog);
    text_defuse((char *)strings.data, strings.size);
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

static struct error *index_by_address(struct chunk_view *view)
{
    view->by_address = ARENA_NEW(&view->arena, const struct code *, view->catalog.codes.count);
    view->records = ARENA_NEW(&view->arena, const struct record *, view->catalog.codes.count);
    if (!view->by_address || !view->records)
        return &error_no_memory;
    for (uint32_t index = 0; index < view->catalog.codes.count; index++) {
        const struct code *code = &view->catalog.codes.items[index];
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
    memory_free(view);
}

struct error *chunk_view_update(struct target_memory memory, uint64_t address,
                                const struct store_chunk *entry, struct chunk_view **view,
                                bool *changed)
{
    struct chunk_view *old = *view;
    // In a running process, a chunk that moves while it is read seems damaged.
    bool lost_nothing = old && old->entry.withdrawals == entry->withdrawals &&
                        (!old->damage || old->address == address);
    bool is_current = lost_nothing && old->entry.is_sealed;
    struct object object;
    struct error *damage = is_current ? NULL : object_read_head(memory, entry, &object);
    uint64_t records_size =
        is_current || damage ? 0 : object_sections(&object)[SECTION_RECORDS].sh_size;
    if (is_current || (lost_nothing && old->records_size == records_size)) {
        error_destroy(damage);
        old->address = address;
        old->entry = *entry;
        return NULL;
    }

    *changed = true;
    chunk_view_destroy(old);
    struct chunk_view *new = *view = memory_allocate(sizeof(*new));
    if (!new) {
        error_destroy(damage);
        return &error_no_memory;
    }
    *new = (struct chunk_view){.address = address, .entry = *entry, .records_size = records_size};
    new->damage = damage ? damage : read_catalog(memory, &object, new);
    if (new->damage == &error_no_memory || index_by_address(new)) {
        chunk_view_destroy(new);
        *view = NULL;
        return &error_no_memory;
    }
    return NULL;
}

const struct code *chunk_view_code_at(const struct chunk_view *view, uint64_t address)
{
    uint32_t low = 0;
    uint32_t high = view->live_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (view->by_address[middle]->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct code *code = low ? view->by_address[low - 1] : NULL;
    return code && address - code->start < code->size ? code : NULL;
}
