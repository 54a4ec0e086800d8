// A hash table from non-zero 64-bit keys to 64-bit values. A zeroed `struct map` is empty and
// ready. To visit every entry, walk `entries` up to `capacity` and skip the keys that are zero.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "jit/base/arena.h"

struct map_entry {
    uint64_t key;
    union {
        uint64_t value;
        void *pointer;
    };
};

struct map {
    struct map_entry *entries;
    size_t capacity;
    size_t count;
    struct arena *arena; // holds the entries when set; otherwise the heap does
};

void map_deinit(struct map *map);
#define AUTO_MAP __attribute__((cleanup(map_deinit)))

// A slot among `count`, a power of two. Fibonacci hashing: most keys are aligned addresses, whose
// low bits say nothing.
static inline size_t map_scatter(uint64_t key, size_t count)
{
    return (key * UINT64_C(0x9e3779b97f4a7c15)) >> (__builtin_clzll(count) + 1);
}

static inline size_t map_home_slot(const struct map *map, uint64_t key)
{
    return map_scatter(key, map->capacity);
}

// The entry of `key`, or the empty one where it belongs.
static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
    size_t slot = map_home_slot(map, key);
    while (map->entries[slot].key && map->entries[slot].key != key)
        slot = (slot + 1) & (map->capacity - 1);
    return &map->entries[slot];
}

bool map_grow(struct map *map);

// An entry is valid until the map next changes.
static inline struct map_entry *map_find(const struct map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    struct map_entry *entry = map_probe(map, key);
    return entry->key ? entry : NULL;
}

// The entry of `key`, added with a value of zero if it is new; NULL when there is no memory.
static inline struct map_entry *map_insert(struct map *map, uint64_t key)
{
    // A map in an arena is short-lived, and trades room for shorter probes.
    size_t limit = map->arena ? map->capacity / 2 : map->capacity / 4 * 3;
    if (map->count >= limit && !map_grow(map))
        return NULL;
    struct map_entry *entry = map_probe(map, key);
    if (!entry->key) {
        entry->key = key;
        map->count++;
    }
    return entry;
}

// Starts to load the place of `key`, so that several look-ups in a large map wait for memory once.
static inline void map_prefetch(const struct map *map, uint64_t key)
{
    if (map->count)
        __builtin_prefetch(&map->entries[map_home_slot(map, key)]);
}

void map_remove(struct map *map, uint64_t key);
