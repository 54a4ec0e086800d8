// What IL's instructions make of integers (ECMA-335, partition III).
#pragma once

#include "jit/metadata/il.h"

// A value of the evaluation stack. One of 32 bits is kept with its sign extended.
struct il_integer {
    int64_t number;
    bool is_wide;
};

// An operator, a comparison or a conversion; for a conditional branch, whether it is taken. False
// for any other instruction, and where it would throw or the result is unspecified.
bool il_compute(enum il_opcode opcode, struct il_integer left, struct il_integer right,
                struct il_integer *result);
