// NUL-terminated strings, each stored once and named by its offset. A zeroed pool is empty and
// ready; running out of memory sets `bytes.failed`.
#pragma once

#include "jit/base/map.h"
#include "jit/base/writer.h"

struct string_pool {
    struct writer bytes;
    struct map offsets; // by the hash of the text
};

void string_pool_deinit(struct string_pool *pool);

// Offset zero is the empty string. Control characters are replaced, as by `text_defuse`.
uint32_t string_pool_add(struct string_pool *pool, const char *text);

// As `map_prefetch` does.
void string_pool_prefetch(const struct string_pool *pool, const char *text);

// Puts '?' for each byte of a control character other than NUL, so that a terminal obeys none.
void text_defuse(char *text, size_t size);
