// Constant folding, as far as it shows which branches an inlinee's constant arguments decide.
#pragma once

#include "jit/attribution/origins.h"
#include "jit/metadata/il.h"

// The result of an arithmetic instruction, whether a branch is taken, or a switch's index. Only
// small non-negative operands fold, for which width and sign make no difference, and a value with
// itself. Memory has not changed since the value `first_fresh` was made.
bool il_fold(const origin_table *values, uint32_t first_fresh, enum il_opcode opcode,
             const uint32_t *operands, int64_t *result);
