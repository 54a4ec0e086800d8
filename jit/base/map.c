#include "jit/base/map.h"

#include "jit/base/memory.h"

enum {
    FIRST_CAPACITY = 16,
};

void map_deinit(struct map *map)
{
    if (!map->arena)
        memory_free(map->entries);
    *map = (struct map){.arena = map->arena};
}

bool map_grow(struct map *map)
{
    struct map grown = *map;
    grown.capacity = map->capacity ? map->capacity * 2 : FIRST_CAPACITY;
    grown.entries = map->arena ? ARENA_NEW(map->arena, struct map_entry, grown.capacity)
                               : memory_allocate(grown.capacity * sizeof(struct map_entry));
    if (!grown.entries)
        return false;
    for (size_t slot = 0; slot < map->capacity; slot++) {
        if (map->entries[slot].key)
            *map_probe(&grown, map->entries[slot].key) = map->entries[slot];
    }
    map_deinit(map);
    *map = grown;
    return true;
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
        size_t home = map_home_slot(map, map->entries[slot].key);
        if (((slot - home) & mask) >= ((slot - hole) & mask)) {
            map->entries[hole] = map->entries[slot];
            hole = slot;
        }
    }
    map->entries[hole] = (struct map_entry){0};
    map->count--;
}
