// The inside of `struct target`, for the files of this folder.
#pragma once

#include "jit/base/writer.h"
#include "plugin/target/chunk_view.h"

// An object that the plugin gave GDB: some records of one chunk.
struct supplement {
    uint64_t id;
    uint32_t end; // the index after its last record
    struct supplement *earlier;
};

struct target_chunk {
    uint64_t serial;
    struct chunk_view *view; // NULL only after a lack of memory
    uint64_t seen_in;        // the last refresh that found it in the list
    // What GDB has of it:
    uint64_t held_object;
    uint32_t held_count;
    uint32_t withdrawals; // when the supplements were made
    struct supplement *supplements;
};

struct target {
    struct target_memory memory;
    uint64_t address;
    struct store_header header; // without its control block
    struct target_status status;
    struct error *damage;
    uint64_t refresh_count;
    struct map chunks_by_serial;
    struct writer views; // pointers to the current `struct target_chunk`s, newest first

    // Made on demand, and dropped when the store changes.
    struct arena cache;
    struct code_list codes;
    struct method_list methods;
    struct module_list modules;

    struct map given_for_stacks; // by the address of their `struct code`
    struct supplement *stale;
    uint64_t last_supplement_id;
    struct object *supplement_object;
};

// Oldest first, up to `status.chunk_count`.
static inline struct target_chunk *target_chunk(const struct target *target, uint32_t index)
{
    return ((struct target_chunk **)target->views.data)[target->status.chunk_count - 1 - index];
}

// GDB is to drop what it was given of this chunk.
void target_retire_supplements(struct target *target, struct target_chunk *chunk);
