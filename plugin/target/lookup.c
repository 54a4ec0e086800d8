// Finds code and methods across the chunks.
#include "plugin/target/state.h"

const struct code *target_code_at(struct target *target, uint64_t address)
{
    for (uint32_t index = target->status.chunk_count; index-- > 0;) {
        const struct code *code = chunk_view_code_at(target_chunk(target, index)->view, address);
        if (code)
            return code;
    }
    return NULL;
}

// It stays with its chunk's view, so a change to another chunk costs no decoding.
const struct record *target_record(struct target *target, const struct code *code)
{
    if (!target || !code)
        return NULL;
    struct chunk_view *view =
        (struct chunk_view *)((char *)code->catalog - offsetof(struct chunk_view, catalog));
    const struct record **decoded = &view->records[code - view->catalog.codes.items];
    if (*decoded)
        return *decoded;
    struct record *record = ARENA_NEW(&view->arena, struct record, 1);
    struct error *error = record ? code_decode(code, &view->arena, record) : NULL;
    *decoded = error ? NULL : record;
    error_destroy(error);
    return *decoded;
}

const struct record *target_record_at(struct target *target, uint64_t address)
{
    return target_record(target, target_code_at(target, address));
}

// The next method that the code names, by its index in the catalog.
static bool next_named(const struct code *code, struct reader *named, uint32_t *index)
{
    uint64_t number = reader_remaining(named) ? reader_uleb(named) : 0;
    *index = (uint32_t)number - 1;
    return number && number <= code->catalog->methods.count;
}

struct search {
    struct target *target;
    struct arena *arena;
    const struct method_list *wanted; // NULL for all code
    ARRAY(const struct code *) codes;
    ARRAY(const struct method *) methods;
};

static bool names_any(const struct code *code, const bool *is_wanted)
{
    struct reader named = reader_at(code->named, 0);
    for (uint32_t index; next_named(code, &named, &index);) {
        if (is_wanted[index])
            return true;
    }
    return false;
}

// NULL when the catalog has none of them.
static const bool *mark_methods(struct arena *arena, const struct catalog *catalog,
                                const struct map *ids)
{
    bool *marks = NULL;
    for (uint32_t index = 0; index < catalog->methods.count; index++) {
        if (!map_find(ids, catalog->methods.items[index]->id))
            continue;
        if (!marks)
            marks = ARENA_NEW(arena, bool, catalog->methods.count);
        marks[index] = true;
    }
    return marks;
}

static struct error *collect_codes(void *context)
{
    struct search *search = context;
    struct map ids = {.arena = search->arena};
    for (uint32_t index = 0; search->wanted && index < search->wanted->count; index++)
        map_insert(&ids, search->wanted->items[index]->id);

    for (uint32_t chunk = 0; chunk < search->target->status.chunk_count; chunk++) {
        const struct catalog *catalog = &target_chunk(search->target, chunk)->view->catalog;
        const bool *is_wanted = search->wanted ? mark_methods(search->arena, catalog, &ids) : NULL;
        if (search->wanted && !is_wanted)
            continue;
        for (uint32_t index = 0; index < catalog->codes.count; index++) {
            const struct code *code = &catalog->codes.items[index];
            if (!code->is_withdrawn && (!is_wanted || names_any(code, is_wanted)))
                *ARRAY_PUSH(search->arena, &search->codes) = code;
        }
    }
    return NULL;
}

static struct error *search_codes(struct search *search, struct code_list *codes)
{
    TRY(arena_guard(search->arena, collect_codes, search));
    *codes = (struct code_list){search->codes.items, search->codes.count};
    return NULL;
}

struct error *target_codes(struct target *target, struct code_list *codes)
{
    if (!target->codes.items)
        TRY(search_codes(&(struct search){target, &target->cache}, &target->codes));
    *codes = target->codes;
    return NULL;
}

struct error *target_codes_naming(struct target *target, struct method_list methods,
                                  struct arena *arena, struct code_list *codes)
{
    return search_codes(&(struct search){target, arena, &methods}, codes);
}

// A method that only withdrawn records name is left out.
static void collect_methods_of(struct search *search, const struct catalog *catalog,
                               struct map *seen)
{
    bool *is_named = ARENA_NEW(search->arena, bool, catalog->methods.count);
    for (uint32_t which = 0; which < catalog->codes.count; which++) {
        const struct code *code = &catalog->codes.items[which];
        struct reader named = reader_at(code->named, 0);
        for (uint32_t index; !code->is_withdrawn && next_named(code, &named, &index);)
            is_named[index] = true;
    }
    for (uint32_t index = 0; index < catalog->methods.count; index++) {
        const struct method *method = catalog->methods.items[index];
        if (is_named[index] && !map_insert(seen, method->id)->value++)
            *ARRAY_PUSH(search->arena, &search->methods) = method;
    }
}

static struct error *collect_methods(void *context)
{
    struct search *search = context;
    struct map seen = {.arena = search->arena};
    for (uint32_t chunk = 0; chunk < search->target->status.chunk_count; chunk++)
        collect_methods_of(search, &target_chunk(search->target, chunk)->view->catalog, &seen);
    return NULL;
}

struct error *target_methods(struct target *target, struct method_list *methods)
{
    if (!target->methods.items) {
        struct search search = {target, &target->cache};
        TRY(arena_guard(&target->cache, collect_methods, &search));
        target->methods = (struct method_list){search.methods.items, search.methods.count};
    }
    *methods = target->methods;
    return NULL;
}

static struct error *collect_modules(void *context)
{
    struct target *target = context;
    struct map seen = {.arena = &target->cache};
    ARRAY(const struct module *) modules = {0};
    for (uint32_t chunk = 0; chunk < target->status.chunk_count; chunk++) {
        const struct catalog *catalog = &target_chunk(target, chunk)->view->catalog;
        for (uint32_t index = 0; index < catalog->modules.count; index++) {
            const struct module *module = catalog->modules.items[index];
            if (!map_insert(&seen, module->id)->value++)
                *ARRAY_PUSH(&target->cache, &modules) = module;
        }
    }
    target->modules = (struct module_list){modules.items, modules.count};
    return NULL;
}

struct error *target_modules(struct target *target, struct module_list *modules)
{
    if (!target->modules.items)
        TRY(arena_guard(&target->cache, collect_modules, target));
    *modules = target->modules;
    return NULL;
}
