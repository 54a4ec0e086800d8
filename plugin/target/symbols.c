#include "plugin/target/symbols.h"

#include "jit/base/memory.h"
#include "plugin/target/readback.h"
#include "plugin/target/state.h"

void target_retire_supplements(struct target *target, struct target_chunk *chunk)
{
    while (chunk->supplements) {
        struct supplement *supplement = chunk->supplements;
        chunk->supplements = supplement->earlier;
        supplement->earlier = target->stale;
        target->stale = supplement;
    }
}

static bool is_held(struct held_objects held, uint64_t object)
{
    for (size_t index = 0; index < held.count; index++) {
        if (held.addresses[index] == object)
            return true;
    }
    return false;
}

// The library must retract what GDB holds before it changes it, and cannot always tell by itself
// that a GDB has attached.
static void confess_holding(struct target *target, const struct chunk_view *view)
{
    struct target_memory memory = target->memory;
    if (memory.write && !view->entry.debugger_holds)
        memory.write(memory.context, view->address + offsetof(struct store_chunk, debugger_holds),
                     &(uint32_t){true}, sizeof(uint32_t));
}

// GDB holds an object as it was when it first appeared among its objfiles.
static void reconcile(struct target *target, struct target_chunk *chunk, struct held_objects held)
{
    const struct chunk_view *view = chunk->view;
    uint64_t held_object = is_held(held, view->entry.object) ? view->entry.object : 0;
    if (held_object == chunk->held_object && view->entry.withdrawals == chunk->withdrawals)
        return;
    target_retire_supplements(target, chunk);
    chunk->withdrawals = view->entry.withdrawals;
    chunk->held_object = held_object;
    chunk->held_count = held_object ? view->catalog.codes.count : 0;
    if (held_object)
        confess_holding(target, view);
}

uint64_t symbols_next_stale(struct target *target, struct held_objects held)
{
    if (!target->stale) {
        for (uint32_t index = 0; index < target->status.chunk_count; index++)
            reconcile(target, target_chunk(target, index), held);
    }
    struct supplement *supplement = target->stale;
    if (!supplement)
        return 0;
    uint64_t id = supplement->id;
    target->stale = supplement->earlier;
    memory_free(supplement);
    return id;
}

static struct error *add_code(struct symfile *symfile, const struct code *code,
                              struct arena *scratch)
{
    struct record record;
    arena_reset(scratch);
    TRY(code_decode(code, scratch, &record));
    return symfile_add(symfile, &record, &(struct footprint){0});
}

static struct error *finish_object(struct target *target, const struct symfile *symfile,
                                   struct bytes *object)
{
    struct contents contents = symfile_contents(symfile);
    contents.sections[SECTION_RECORDS].size = 0;
    TRY(readback_check(&contents));
    return object_replace(&target->supplement_object, &contents, object);
}

static struct error *build_object(struct target *target, const struct catalog *catalog,
                                  uint32_t first, struct bytes *object)
{
    AUTO_SYMFILE struct symfile symfile = {0};
    AUTO_ARENA struct arena scratch = {0};
    for (uint32_t index = first; index < catalog->codes.count; index++) {
        if (!catalog->codes.items[index].is_withdrawn)
            TRY(add_code(&symfile, &catalog->codes.items[index], &scratch));
    }
    return finish_object(target, &symfile, object);
}

static uint32_t first_missing(const struct target_chunk *chunk)
{
    const struct catalog *catalog = &chunk->view->catalog;
    uint32_t index = chunk->supplements ? chunk->supplements->end : chunk->held_count;
    while (index < catalog->codes.count && catalog->codes.items[index].is_withdrawn)
        index++;
    return index;
}

struct error *symbols_next_missing(struct target *target, uint64_t *id, struct bytes *object)
{
    *id = 0;
    for (uint32_t index = 0; index < target->status.chunk_count; index++) {
        struct target_chunk *chunk = target_chunk(target, index);
        const struct catalog *catalog = &chunk->view->catalog;
        uint32_t first = first_missing(chunk);
        if (first >= catalog->codes.count)
            continue;
        struct supplement *supplement = memory_allocate(sizeof(*supplement));
        if (!supplement)
            return &error_no_memory;
        *supplement = (struct supplement){++target->last_supplement_id, catalog->codes.count,
                                          chunk->supplements};
        chunk->supplements = supplement;
        TRY(build_object(target, catalog, first, object));
        *id = supplement->id;
        break;
    }
    return NULL;
}

struct error *symbols_for_stack(struct target *target, struct bytes words, struct bytes *object)
{
    AUTO_SYMFILE struct symfile symfile = {0};
    AUTO_ARENA struct arena scratch = {0};
    for (struct reader reader = reader_at(words, 0); reader_remaining(&reader);) {
        uint64_t address = reader_u64(&reader);
        // A call may be a method's last instruction, and an interrupted one its first.
        const struct code *codes[] = {target_code_at(target, address - 1),
                                      target_code_at(target, address)};
        for (size_t index = 0; index < COUNT_OF(codes); index++) {
            if (!codes[index])
                continue;
            struct map_entry *given =
                map_insert(&target->given_for_stacks, (uintptr_t)codes[index]);
            if (!given)
                return &error_no_memory;
            if (!given->value++)
                TRY(add_code(&symfile, codes[index], &scratch));
        }
    }
    *object = (struct bytes){0};
    return symfile.encoder.entry_count ? finish_object(target, &symfile, object) : NULL;
}
