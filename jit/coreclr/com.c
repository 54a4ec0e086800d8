#include "jit/coreclr/com.h"

enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
    REPLACEMENT_CHARACTER = 0xfffd,
    FIRST_OF_TWO_BYTES = 0x80,
    FIRST_OF_THREE_BYTES = 0x800,
    FIRST_OF_FOUR_BYTES = 0x10000,
    CONTINUATION = 0x80,
    CONTINUATION_BITS = 6,
    MOST_BYTES_A_UNIT = 3,
};

static bool is_surrogate(uint32_t unit, uint32_t kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

// The C library converts only through the host's locale or through modules that it loads on demand.
char *com_string(struct arena *arena, const char16_t *wide)
{
    static const uint8_t lead_marks[] = {0x00, 0xc0, 0xe0, 0xf0};
    size_t length = 0;
    while (wide[length])
        length++;
    char *text = arena_allocate(arena, length + 1, MOST_BYTES_A_UNIT);
    for (char *next = text; text && *wide; wide++) {
        uint32_t point = *wide;
        if (is_surrogate(point, HIGH_SURROGATE) && is_surrogate(wide[1], LOW_SURROGATE))
            point = FIRST_OF_FOUR_BYTES + ((point - HIGH_SURROGATE) << SURROGATE_BITS) +
                    (*++wide - LOW_SURROGATE);
        else if (is_surrogate(point, HIGH_SURROGATE) || is_surrogate(point, LOW_SURROGATE))
            point = REPLACEMENT_CHARACTER;
        int more = (point >= FIRST_OF_TWO_BYTES) + (point >= FIRST_OF_THREE_BYTES) +
                   (point >= FIRST_OF_FOUR_BYTES);
        *next++ = (char)(lead_marks[more] | point >> more * CONTINUATION_BITS);
        while (more-- > 0)
            *next++ = (char)(CONTINUATION |
                             (point >> more * CONTINUATION_BITS & ((1 << CONTINUATION_BITS) - 1)));
    }
    return text;
}
