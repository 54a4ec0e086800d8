// Finds where an instruction may be without decoding the code, which costs far more. A pair that is
// found may also lie inside some other instruction.
#pragma once

#include <emmintrin.h>
#include <limits.h>
#include <sys/param.h>

#include "jit/base/reader.h"

// Two adjacent bytes, the first in the low half, of which the bits of `mask` count.
struct byte_pair {
    uint16_t value;
    uint16_t mask;
};

#define BYTE_PAIR(first, second) ((uint16_t)((second) << 8 | (first)))

typedef uint8_t byte_vector __attribute__((vector_size(sizeof(__m128i))));

// A bit for each of the vector's offsets. It reads one byte more than the vector has.
static inline unsigned byte_pairs_in_vector(const uint8_t *bytes, const struct byte_pair *pairs,
                                            size_t count)
{
    byte_vector firsts;
    byte_vector seconds;
    memcpy(&firsts, bytes, sizeof(firsts));
    memcpy(&seconds, bytes + 1, sizeof(seconds));
    byte_vector found = {0};
    for (const struct byte_pair *pair = pairs; pair < pairs + count; pair++)
        found |=
            ((firsts & (uint8_t)pair->mask) == (uint8_t)pair->value) &
            ((seconds & (uint8_t)(pair->mask >> CHAR_BIT)) == (uint8_t)(pair->value >> CHAR_BIT));
    return (unsigned)_mm_movemask_epi8((__m128i)found);
}

// The first offset from `offset` on that has one of the pairs; the code's size if none has. Past
// the last byte stands a zero. Inlined, it needs no mask for the bytes that count whole.
__attribute__((always_inline)) static inline uint32_t
byte_pairs_find(struct bytes code, size_t offset, const struct byte_pair *pairs, size_t count)
{
    for (; offset + sizeof(byte_vector) < code.size; offset += sizeof(byte_vector)) {
        unsigned found = byte_pairs_in_vector(code.data + offset, pairs, count);
        if (found)
            return (uint32_t)offset + (unsigned)__builtin_ctz(found);
    }
    uint8_t last[sizeof(byte_vector) + 1] = {0};
    unsigned found = 0;
    if (offset < code.size)
        found = byte_pairs_in_vector(memcpy(last, code.data + offset, code.size - offset), pairs,
                                     count);
    return (uint32_t)(found ? MIN(offset + (unsigned)__builtin_ctz(found), code.size) : code.size);
}
