#include "jit/metadata/native_format.h"

#include <limits.h>

enum {
    LONGEST_PACKED_SIZE = 4,
    BLOCK_SIZE = 16,
    INDEX_WIDTH_BITS = 2,
    INDEX_WIDTH_MASK = 3,
    HAS_LOW_BRANCH = 1,
    HAS_HIGH_BRANCH = 2,
    BRANCH_BITS = 2,
    MOST_BUCKET_BITS = 31,
};

// The first byte ends in as many ones as there are further bytes. Gives the value in the top bits.
static uint32_t read_packed(struct reader *reader, unsigned *unused_bits)
{
    uint32_t first = reader_u8(reader);
    unsigned more = (unsigned)__builtin_ctz(~first);
    *unused_bits = 0;
    reader->failed |= more > LONGEST_PACKED_SIZE;
    if (more >= LONGEST_PACKED_SIZE)
        return reader_u32(reader);
    uint32_t value = ((uint32_t)reader_unsigned(reader, more) << CHAR_BIT | first) >> (more + 1);
    *unused_bits = sizeof(value) * CHAR_BIT - (more + 1) * (CHAR_BIT - 1);
    return value << *unused_bits;
}

uint32_t native_unsigned(struct reader *reader)
{
    unsigned unused_bits = 0;
    uint32_t value = read_packed(reader, &unused_bits);
    return value >> unused_bits;
}

static int32_t native_signed(struct reader *reader)
{
    unsigned unused_bits = 0;
    int32_t value = (int32_t)read_packed(reader, &unused_bits);
    return value >> unused_bits;
}

// The `index`th of the offsets that start at `base` and count from it.
static size_t read_offset(struct bytes section, size_t base, uint32_t header, size_t index)
{
    size_t width = 1U << (header & INDEX_WIDTH_MASK);
    struct reader reader = reader_at(section, base + index * width);
    uint32_t offset = (uint32_t)reader_unsigned(&reader, width);
    return reader.failed ? SIZE_MAX : base + offset;
}

// Each block of the array is a binary tree over the low bits of the index.
struct reader native_array_item(struct bytes section, uint32_t index)
{
    struct reader reader = reader_at(section, 0);
    uint32_t header = native_unsigned(&reader);
    if (index >= header >> INDEX_WIDTH_BITS)
        return (struct reader){.failed = true};
    reader = reader_at(section, read_offset(section, reader.offset, header, index / BLOCK_SIZE));
    for (uint32_t bit = BLOCK_SIZE / 2; bit > 0 && !reader.failed; bit /= 2) {
        size_t start = reader.offset;
        uint32_t node = native_unsigned(&reader);
        if (!(node & (HAS_LOW_BRANCH | HAS_HIGH_BRANCH))) { // a lone item, with its index
            reader.failed |= node >> BRANCH_BITS != index % BLOCK_SIZE;
            break;
        }
        if (!(node & (index & bit ? HAS_HIGH_BRANCH : HAS_LOW_BRANCH)))
            reader.failed = true;
        else if (index & bit)
            reader = reader_at(section, start + (node >> BRANCH_BITS));
    }
    return reader;
}

// The buckets lie end to end.
struct native_entries native_table_entries(struct bytes section)
{
    struct reader reader = reader_at(section, 0);
    uint32_t header = reader_u8(&reader);
    uint32_t bucket_bits = header >> INDEX_WIDTH_BITS;
    if (reader.failed || bucket_bits > MOST_BUCKET_BITS)
        return (struct native_entries){0};
    return (struct native_entries){
        reader_at(section, read_offset(section, reader.offset, header, 0)),
        read_offset(section, reader.offset, header, (size_t)1 << bucket_bits),
    };
}

bool native_table_next(struct native_entries *entries, struct reader *entry)
{
    struct reader *reader = &entries->reader;
    if (reader->offset >= entries->end)
        return false;
    reader_u8(reader); // the low byte of the hash
    size_t start = reader->offset;
    *entry = reader_at(reader->bytes, start + (size_t)native_signed(reader));
    return !reader->failed;
}
