// Records to bytes. Each entry defines the modules and methods that no earlier one did, so the
// entries and their string pool need nothing else. A zeroed encoder is empty and ready.
#pragma once

#include "jit/record/record.h"
#include "jit/record/string_pool.h"

struct encoder {
    struct writer entries;
    struct map modules; // from an id to its number, counting from 1
    struct map methods;
    uint32_t entry_count;
    uint32_t strings_end;
    struct writer named; // parts of the entry in progress
    struct writer body;
};

void encoder_deinit(struct encoder *encoder);

// The record must have passed `record_check`. Running out of memory sets `entries.failed`.
void encoder_add(struct encoder *encoder, struct string_pool *strings, const struct record *record);
