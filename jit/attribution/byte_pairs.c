#include "jit/attribution/byte_pairs.h"

#include <emmintrin.h>
#include <limits.h>
#include <sys/param.h>

typedef uint8_t byte_vector __attribute__((vector_size(sizeof(__m128i))));

// A bit for each of the vector's offsets. It reads one byte more than the vector has.
static unsigned find_in_vector(const uint8_t *bytes, const struct byte_pair *pairs, size_t count)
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

uint32_t byte_pairs_find(struct bytes code, uint32_t offset, const struct byte_pair *pairs,
                         size_t count)
{
    for (; offset < code.size; offset += sizeof(byte_vector)) {
        uint8_t last[sizeof(byte_vector) + 1] = {0};
        const uint8_t *bytes = code.data + offset;
        if (code.size - offset < sizeof(last))
            bytes = memcpy(last, bytes, code.size - offset);
        unsigned found = find_in_vector(bytes, pairs, count);
        if (found)
            return (uint32_t)MIN(offset + (unsigned)__builtin_ctz(found), code.size);
    }
    return (uint32_t)code.size;
}
