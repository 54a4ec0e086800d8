// NUL-terminated strings, each stored once and named by its offset. A zeroed pool is empty and
// ready; running out of memory sets `bytes.failed`.
#pragma once

#include "jit/base/map.h"
#include "jit/base/writer.h"

enum {
    RECENT_STRING_COUNT = 256,
};

struct string_pool {
    struct writer bytes;
    struct map offsets; // by the hash of the text
    // By the address that the text was last at, which may hold another by now.
    struct recent_string {
        uint32_t address;
        uint32_t offset;
    } recent[RECENT_STRING_COUNT];
};

void string_pool_deinit(struct string_pool *pool);

// Offset zero is the empty string. Control characters are replaced, as by `text_defuse`.
uint32_t string_pool_add(struct string_pool *pool, const char *text);

// The same for texts that are likely to be new, so that their look-ups wait for memory together.
enum {
    STRING_BATCH_SIZE = 4,
};
void string_pool_add_batch(struct string_pool *pool, const char *const texts[STRING_BATCH_SIZE],
                           uint32_t offsets[STRING_BATCH_SIZE]);

// Puts '?' for each byte of a control character other than NUL, so that a terminal obeys none.
void text_defuse(char *text, size_t size);
