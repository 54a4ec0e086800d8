// Where a value on the IL's stack goes.
#pragma once

#include "jit/metadata/assembly.h"

// The instruction that takes the value which is on top of the stack at `offset`, as its first
// operand. False if it is another operand, or if paths differ.
bool il_find_taker(const struct assembly *assembly, struct bytes code, uint32_t offset,
                   struct il_instruction *taker);
