// A growing buffer on the heap. When memory runs out, `failed` is set for good and the contents
// mean nothing, so a producer checks once, at the end. A zeroed `struct writer` is empty and ready.
#pragma once

#include "jit/base/reader.h"

struct writer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
    bool is_in_room; // `data` is not on the heap yet
};

enum {
    WRITER_ROOM_SIZE = 256,
};

// As `struct arena_room`.
struct writer_room {
    uint8_t bytes[WRITER_ROOM_SIZE];
};

static inline struct writer writer_in(struct writer_room *room)
{
    return (struct writer){room->bytes, .capacity = sizeof(room->bytes), .is_in_room = true};
}

void writer_deinit(struct writer *writer);
#define AUTO_WRITER __attribute__((cleanup(writer_deinit)))

// Empties the buffer, forgets a failure and keeps the memory.
void writer_clear(struct writer *writer);

bool writer_grow(struct writer *writer, size_t extra);

// For each byte, a call would cost more than the work.
#define WRITER_INLINE __attribute__((always_inline)) static inline

// False if `size` more bytes cannot be written.
WRITER_INLINE bool writer_reserve(struct writer *writer, size_t size)
{
    return __builtin_expect(size <= writer->capacity - writer->size, true) ||
           writer_grow(writer, size);
}

WRITER_INLINE void writer_bytes(struct writer *writer, const void *data, size_t size)
{
    if (size == 0 || !writer_reserve(writer, size))
        return;
    uint8_t *end = writer->data + writer->size;
    writer->size += size;
    memcpy(end, data, size);
}

WRITER_INLINE void writer_u8(struct writer *writer, uint8_t value)
{
    writer_bytes(writer, &value, sizeof(value));
}

WRITER_INLINE void writer_u16(struct writer *writer, uint16_t value)
{
    writer_bytes(writer, &value, sizeof(value));
}

WRITER_INLINE void writer_u32(struct writer *writer, uint32_t value)
{
    writer_bytes(writer, &value, sizeof(value));
}

WRITER_INLINE void writer_u64(struct writer *writer, uint64_t value)
{
    writer_bytes(writer, &value, sizeof(value));
}

uint8_t *uleb_store_long(uint8_t *next, uint64_t value);

// Returns the end. Most numbers take one byte or two, in no order that the processor could guess.
WRITER_INLINE uint8_t *uleb_store(uint8_t *next, uint64_t value)
{
    if (value >> 2 * LEB_BITS)
        return uleb_store_long(next, value);
    bool is_long = value > INT8_MAX;
    uint16_t bytes =
        (uint16_t)((value & INT8_MAX) | is_long << LEB_BITS | value >> LEB_BITS << (LEB_BITS + 1));
    memcpy(next, &bytes, sizeof(bytes));
    return next + 1 + is_long;
}

// For a group of small writes: where up to `size` bytes may go, or NULL. `writer_commit` ends it.
WRITER_INLINE uint8_t *writer_begin(struct writer *writer, size_t size)
{
    return writer_reserve(writer, size) ? writer->data + writer->size : NULL;
}

WRITER_INLINE void writer_commit(struct writer *writer, const uint8_t *end)
{
    writer->size = (size_t)(end - writer->data);
}

WRITER_INLINE void writer_uleb(struct writer *writer, uint64_t value)
{
    uint8_t *next = writer_begin(writer, LONGEST_LEB);
    if (next)
        writer_commit(writer, uleb_store(next, value));
}

void writer_sleb(struct writer *writer, int64_t value);
void writer_patch_u32(struct writer *writer, size_t offset, uint32_t value);

// `writer_string` includes the NUL; `writer_text` does not.
void writer_string(struct writer *writer, const char *text);
void writer_text(struct writer *writer, const char *text);
void writer_format(struct writer *writer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// What was written, as a string that lives until the next write; NULL after a failure.
const char *writer_as_string(struct writer *writer);
