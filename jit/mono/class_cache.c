#include "jit/mono/class_cache.h"

#include "jit/mono/known.h"
#include "jit/mono/types.h"

enum {
    MOST_CLASSES = 4096,
};

struct search {
    struct type_source *source;
    MonoClass *handle;
    const struct type *found;
};

void class_cache_deinit(struct class_cache *cache)
{
    arena_deinit(&cache->arena);
    *cache = (struct class_cache){0};
}

void class_cache_refresh(struct class_cache *cache)
{
    uint64_t generation = known_generation();
    if (cache->generation != generation || cache->source.known.count > MOST_CLASSES)
        class_cache_deinit(cache);
    cache->generation = generation;
    cache->source.identify = types_identify;
    cache->source.arena = &cache->arena;
}

static struct error *find(void *context)
{
    struct search *search = context;
    search->found = type_from_handle(search->source, (uintptr_t)search->handle);
    return NULL;
}

const struct type *class_cache_find(struct class_cache *cache, MonoClass *handle)
{
    struct search search = {&cache->source, handle, &type_unknown};
    if (arena_guard(&cache->arena, find, &search))
        cache->source.known = (struct map){0}; // some of its types are unfinished
    return search.found;
}
