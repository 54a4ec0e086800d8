// A growing buffer on the heap. When memory runs out, `failed` is set for good and writes do
// nothing, so a producer checks once, at the end. A zeroed `struct writer` is empty and ready.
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

static inline void writer_bytes(struct writer *writer, const void *data, size_t size)
{
    if (size == 0 || writer->failed ||
        (size > writer->capacity - writer->size && !writer_grow(writer, size)))
        return;
    memcpy(writer->data + writer->size, data, size);
    writer->size += size;
}

static inline void writer_u8(struct writer *writer, uint8_t value)
{
    writer_bytes(writer, &value, sizeof(value));
}

static inline void writer_u16(struct writer *writer, uint16_t value)
{
    writer_bytes(writer, &value, sizeof(value));
}

static inline void writer_u32(struct writer *writer, uint32_t value)
{
    writer_bytes(writer, &value, sizeof(value));
}

static inline void writer_u64(struct writer *writer, uint64_t value)
{
    writer_bytes(writer, &value, sizeof(value));
}

void writer_long_uleb(struct writer *writer, uint64_t value);

// Most numbers take one byte or two, in no order that the processor could guess.
static inline void writer_uleb(struct writer *writer, uint64_t value)
{
    enum {
        BITS = 7,
    };
    if (value >> 2 * BITS || writer->failed || writer->capacity - writer->size < 2) {
        writer_long_uleb(writer, value);
        return;
    }
    bool is_long = value > INT8_MAX;
    uint16_t bytes = (uint16_t)((value & INT8_MAX) | is_long << BITS | value >> BITS << (BITS + 1));
    uint8_t *next = writer->data + writer->size;
    writer->size += 1 + is_long;
    memcpy(next, &bytes, sizeof(bytes));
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
