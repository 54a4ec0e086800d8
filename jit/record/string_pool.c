#include "jit/record/string_pool.h"

#define XXH_INLINE_ALL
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
    *pool = (struct string_pool){0};
}

void text_defuse(char *text, size_t size)
{
    uint8_t *bytes = (uint8_t *)text;
    uint8_t is_unusual = false; // a loop with no branch, which the compiler can vectorize
    for (size_t index = 0; index < size; index++)
        is_unusual |= ((uint8_t)(bytes[index] - 1) < ' ' - 1) | (bytes[index] >= ASCII_DELETE);
    for (size_t index = 0; is_unusual && index < size; index++) {
        uint8_t byte = bytes[index];
        if ((byte && byte < ' ') || byte == ASCII_DELETE)
            bytes[index] = '?';
        else if (byte >= C1_FIRST && byte <= C1_LAST && index && bytes[index - 1] == C1_LEAD)
            bytes[index - 1] = bytes[index] = '?';
    }
}

struct hashed_text {
    const char *text;
    size_t size;
    uint64_t key;
};

static struct hashed_text hash(const char *text)
{
    size_t size = strlen(text) + 1;
    return (struct hashed_text){text, size, XXH3_64bits(text, size) | 1};
}

static bool is_at(const struct string_pool *pool, uint32_t offset, const char *text)
{
    return offset && strcmp((const char *)pool->bytes.data + offset, text) == 0;
}

static uint32_t intern(struct string_pool *pool, struct hashed_text wanted)
{
    struct writer *bytes = &pool->bytes;
    if (!bytes->size)
        writer_u8(bytes, 0);
    if (wanted.size == 1 || bytes->failed)
        return 0;
    struct map_entry *entry = map_insert(&pool->offsets, wanted.key);
    if (!entry) {
        bytes->failed = true;
        return 0;
    }
    if (is_at(pool, (uint32_t)entry->value, wanted.text))
        return (uint32_t)entry->value;

    entry->value = bytes->size;
    writer_bytes(bytes, wanted.text, wanted.size);
    if (bytes->failed)
        return 0;
    text_defuse((char *)bytes->data + entry->value, wanted.size);
    return (uint32_t)entry->value;
}

static struct recent_string *recent_of(struct string_pool *pool, const char *text)
{
    return &pool->recent[map_scatter((uintptr_t)text, RECENT_STRING_COUNT)];
}

static uint32_t intern_and_remember(struct string_pool *pool, struct hashed_text wanted)
{
    uint32_t offset = intern(pool, wanted);
    *recent_of(pool, wanted.text) = (struct recent_string){(uintptr_t)wanted.text, offset};
    return offset;
}

uint32_t string_pool_add(struct string_pool *pool, const char *text)
{
    const struct recent_string *recent = recent_of(pool, text);
    return recent->address == (uint32_t)(uintptr_t)text && is_at(pool, recent->offset, text)
               ? recent->offset
               : intern_and_remember(pool, hash(text));
}

void string_pool_add_batch(struct string_pool *pool, const char *const texts[STRING_BATCH_SIZE],
                           uint32_t offsets[STRING_BATCH_SIZE])
{
    struct hashed_text hashed[STRING_BATCH_SIZE];
    for (size_t index = 0; index < STRING_BATCH_SIZE; index++) {
        hashed[index] = hash(texts[index]);
        map_prefetch(&pool->offsets, hashed[index].key);
    }
    for (size_t index = 0; index < STRING_BATCH_SIZE; index++)
        offsets[index] = intern_and_remember(pool, hashed[index]);
}
