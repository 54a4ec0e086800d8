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

// An entry is valid until the map next changes.
struct map_entry *map_find(const struct map *map, uint64_t key);

// The entry of `key`, added with a value of zero if it is new; NULL when there is no memory.
struct map_entry *map_insert(struct map *map, uint64_t key);

void map_remove(struct map *map, uint64_t key);
