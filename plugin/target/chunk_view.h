// The debugger's copy of one chunk's records.
#pragma once

#include "jit/base/map.h"
#include "jit/symfile/object.h"
#include "plugin/target/target.h"

// Far above the size of any chunk that the library writes.
enum {
    OBJECT_SIZE_LIMIT = 256 * 1024 * 1024
};

struct chunk_view {
    struct arena arena;
    uint64_t address; // of the entry
    struct store_chunk entry;
    uint64_t records_size;
    uint8_t *strings;
    size_t strings_capacity;
    struct catalog catalog;
    struct error *damage;
    const struct code **by_address; // those not withdrawn
    const struct record **records;  // of each code, once decoded
    uint32_t live_count;
    uint64_t decision_count;
};

struct refresh {
    uint64_t number;
    bool has_added;
    bool has_dropped;
};

// Extends the view in `*slot` if its chunk has only grown, and otherwise makes another. Fails only
// for lack of memory.
struct error *chunk_view_update(struct target_memory memory, uint64_t address,
                                const struct store_chunk *entry, struct chunk_view **slot,
                                struct refresh *refresh);
void chunk_view_destroy(struct chunk_view *view);

const struct code *chunk_view_code_at(const struct chunk_view *view, uint64_t address);

// Reads one section of the chunk's object, whose head is `object`, into the arena.
struct error *object_read_head(struct target_memory memory, const struct store_chunk *entry,
                               struct object *object);
struct error *object_read_section(struct target_memory memory, const struct store_chunk *entry,
                                  const struct object *object, enum section section,
                                  struct arena *arena, struct bytes *bytes);
