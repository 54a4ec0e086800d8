#include "jit/base/reader.h"

enum {
    LEB_MORE = 0x80,
    WORD_BITS = 64,
};

static uint64_t read_leb(struct reader *reader, unsigned *bit_count)
{
    uint64_t value = 0;
    for (*bit_count = 0; *bit_count < WORD_BITS;) {
        uint8_t byte = reader_u8(reader);
        value |= (uint64_t)(byte & ~LEB_MORE) << *bit_count;
        *bit_count += LEB_BITS;
        if (!(byte & LEB_MORE))
            return reader->failed ? 0 : value;
    }
    reader->failed = true;
    return 0;
}

uint64_t reader_uleb(struct reader *reader)
{
    unsigned bit_count;
    return read_leb(reader, &bit_count);
}

int64_t reader_sleb(struct reader *reader)
{
    unsigned bit_count;
    uint64_t value = read_leb(reader, &bit_count);
    if (bit_count < WORD_BITS && value >> (bit_count - 1))
        value |= UINT64_MAX << bit_count;
    return (int64_t)value;
}

const char *reader_string(struct reader *reader)
{
    size_t remaining = reader_remaining(reader);
    size_t length =
        remaining ? strnlen((const char *)reader->bytes.data + reader->offset, remaining) : 0;
    struct bytes text = reader_bytes(reader, length + 1);
    return text.data ? (const char *)text.data : "";
}

uint32_t reader_count(struct reader *reader)
{
    uint64_t count = reader_uleb(reader);
    reader->failed |= count > reader_remaining(reader) || count >= UINT32_MAX;
    return reader->failed ? 0 : (uint32_t)count;
}
