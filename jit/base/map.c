#include "jit/base/map.h"

#include "jit/base/memory.h"

enum {
    FIRST_CAPACITY = 16,
};

// Fibonacci hashing: most keys are aligned addresses, whose low bits say nothing.
static size_t home_slot(const struct map *map, uint64_t key)
{
    return (key * UINT64_C(0x9e3779b97f4a7c15)) >> (__builtin_clzll(map->capacity) + 1);
}

static struct map_entry *probe(const struct map *map, uint64_t key)
{
    size_t slot = home_slot(map, key);
    while (map->entries[slot].key && map->entries[slot].key != key)
        slot = (slot + 1) & (map->capacity - 1);
    return &map->entries[slot];
}

void map_deinit(struct map *map)
{
    if (!map->arena)
        memory_free(map->entries);
    *map = (struct map){.arena = map->arena};
}

struct map_entry *map_find(const struct map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    struct map_entry *entry = probe(map, key);
    return entry->key ? entry : NULL;
}

static bool grow(struct map *map)
{
    struct map grown = *map;
    grown.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY;
    grown.entries = map->arena ? ARENA_NEW(map->arena, struct map_entry, grown.capacity)
                               : memory_allocate(grown.capacity * sizeof(struct map_entry));
    if (!grown.entries)
        return false;
    for (size_t slot = 0; slot < map->capacity; slot++) {
        if (map->entries[slot].key)
            *probe(&grown, map->entries[slot].key) = map->entries[slot];
    }
    map_deinit(map);
    *map = grown;
    return true;
}

struct map_entry *map_insert(struct map *map, uint64_t key)
{
    if (map->count * 4 >= map->capacity * 3 && !grow(map))
        return NULL;
    struct map_entry *entry = probe(map, key);
    if (!entry->key) {
        entry->key = key;
        map->count++;
    }
    return entry;
}

void map_remove(struct map *map, uint64_t key)
{
    struct map_entry *entry = map_find(map, key);
    if (!entry)
        return;
    // Later entries of the run move into the hole, so that no probe stops short of its key.
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(entry - map->entries);
    for (size_t slot = (hole + 1) & mask; map->entries[slot].key; slot = (slot + 1) & mask) {
        size_t home = home_slot(map, map->entries[slot].key);
        if (((slot - home) & mask) >= ((slot - hole) & mask)) {
            map->entries[hole] = map->entries[slot];
            hole = slot;
        }
    }
    map->entries[hole] = (struct map_entry){0};
    map->count--;
}
