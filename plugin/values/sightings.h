// The numbers and objects that a frame's variables hold, as evidence for its logical stack.
#pragma once

#include "jit/record/record.h"
#include "plugin/inference/value_flow.h"
#include "plugin/values/type_table.h"

struct live_frame {
    const struct record *record;
    uint32_t offset;     // in the instruction that is being executed
    bool is_interrupted; // otherwise it is in a call
    // False if the register's value in this frame is unknown.
    bool (*read_register)(void *context, uint8_t dwarf_register, uint64_t *value);
    void *context;
};

// Call it under `arena_guard`.
sighting_list sightings_read(struct arena *arena, struct target_memory memory,
                             const struct live_frame *frame);

// Reads objects through `types`, which it brings up to date when it first needs them.
struct heap_view {
    struct heap_reader reader;
    struct type_table *types;
    bool is_current;
};

void heap_view_init(struct heap_view *view, struct type_table *types);
