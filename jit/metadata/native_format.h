// The containers of the "Native Format" that ReadyToRun sections are written in. Anything malformed
// sets the reader's `failed`.
#pragma once

#include "jit/base/reader.h"

uint32_t native_unsigned(struct reader *reader);

// A reader at an item of a sparse array; a failed one if there is no such item.
struct reader native_array_item(struct bytes section, uint32_t index);

// Visits every entry of a hash table, in no useful order.
struct native_entries {
    struct reader reader;
    size_t end;
};

struct native_entries native_table_entries(struct bytes section);
bool native_table_next(struct native_entries *entries, struct reader *entry);
