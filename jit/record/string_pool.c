#include "jit/record/string_pool.h"

#include <xxhash.h>

enum {
    ASCII_DELETE = 0x7f,
    // In UTF-8, the C1 controls are this byte and then one of the range.
    C1_LEAD = 0xc2,
    C1_FIRST = 0x80,
    C1_LAST = 0x9f,
};

void string_pool_deinit(struct string_pool *pool)
{
    writer_deinit(&pool->bytes);
    map_deinit(&pool->offsets);
}

void text_defuse(char *text, size_t size)
{
    uint8_t *bytes = (uint8_t *)text;
    for (size_t index = 0; index < size; index++) {
        uint8_t byte = bytes[index];
        if (byte >= ' ' && byte < ASCII_DELETE)
            continue;
        if (byte && byte <= ASCII_DELETE)
            bytes[index] = '?';
        else if (byte >= C1_FIRST && byte <= C1_LAST && index && bytes[index - 1] == C1_LEAD)
            bytes[index - 1] = bytes[index] = '?';
    }
}

static uint64_t key_of(const char *text, size_t size)
{
    return XXH3_64bits(text, size) | 1;
}

void string_pool_prefetch(const struct string_pool *pool, const char *text)
{
    map_prefetch(&pool->offsets, key_of(text, strlen(text) + 1));
}

uint32_t string_pool_add(struct string_pool *pool, const char *text)
{
    struct writer *bytes = &pool->bytes;
    if (!bytes->size)
        writer_u8(bytes, 0);
    size_t size = strlen(text) + 1;
    if (size == 1 || bytes->failed)
        return 0;
    struct map_entry *entry = map_insert(&pool->offsets, key_of(text, size));
    if (!entry) {
        bytes->failed = true;
        return 0;
    }
    if (entry->value && strcmp((const char *)bytes->data + entry->value, text) == 0)
        return (uint32_t)entry->value;

    entry->value = bytes->size;
    writer_bytes(bytes, text, size);
    if (bytes->failed)
        return 0;
    text_defuse((char *)bytes->data + entry->value, size);
    return (uint32_t)entry->value;
}
