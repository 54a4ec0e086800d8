// The bounds-checked cursor under every parser. A read past the end gives zeros and sets `failed`
// for good, so a parser checks once, after a group of reads. All values are little-endian.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    LEB_BITS = 7, // in each byte of a LEB128 number
    LONGEST_LEB = 10,
};

// Borrowed bytes.
struct bytes {
    const uint8_t *data;
    size_t size;
};

struct reader {
    struct bytes bytes;
    size_t offset; // of the next read; after a failure, of the read that failed
    bool failed;
};

static inline struct reader reader_at(struct bytes bytes, size_t offset)
{
    return (struct reader){bytes, offset, offset > bytes.size};
}

static inline size_t reader_remaining(const struct reader *reader)
{
    return reader->failed ? 0 : reader->bytes.size - reader->offset;
}

static inline struct bytes reader_bytes(struct reader *reader, size_t size)
{
    if (reader->failed || size > reader_remaining(reader) || !reader->bytes.data) {
        reader->failed |= size > 0;
        return (struct bytes){0};
    }
    reader->offset += size;
    return (struct bytes){reader->bytes.data + reader->offset - size, size};
}

// An unsigned integer of `size` bytes, at most 8.
static inline uint64_t reader_unsigned(struct reader *reader, size_t size)
{
    uint64_t value = 0;
    struct bytes bytes = reader_bytes(reader, size);
    if (bytes.data)
        memcpy(&value, bytes.data, size);
    return value;
}

static inline uint8_t reader_u8(struct reader *reader)
{
    return (uint8_t)reader_unsigned(reader, sizeof(uint8_t));
}

static inline uint16_t reader_u16(struct reader *reader)
{
    return (uint16_t)reader_unsigned(reader, sizeof(uint16_t));
}

static inline uint32_t reader_u32(struct reader *reader)
{
    return (uint32_t)reader_unsigned(reader, sizeof(uint32_t));
}

static inline uint64_t reader_u64(struct reader *reader)
{
    return reader_unsigned(reader, sizeof(uint64_t));
}

uint64_t reader_uleb(struct reader *reader);
int64_t reader_sleb(struct reader *reader);

// A ULEB128 count of the items that follow. Each takes at least a byte, so no count can ask for
// memory out of proportion to the input.
uint32_t reader_count(struct reader *reader);

// A NUL-terminated string, in place; "" on failure.
const char *reader_string(struct reader *reader);
