// Finds where an instruction may be without decoding the code, which costs far more. A pair that is
// found may also lie inside some other instruction.
#pragma once

#include "jit/base/reader.h"

// Two adjacent bytes, the first in the low half, of which the bits of `mask` count.
struct byte_pair {
    uint16_t value;
    uint16_t mask;
};

#define BYTE_PAIR(first, second) ((uint16_t)((second) << 8 | (first)))

// The first offset from `offset` on that has one of the pairs; the code's size if none has. Past
// the last byte stands a zero.
uint32_t byte_pairs_find(struct bytes code, uint32_t offset, const struct byte_pair *pairs,
                         size_t count);
