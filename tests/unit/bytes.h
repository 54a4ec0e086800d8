#pragma once

#include "jit/base/reader.h"

// Lives to the end of the enclosing block.
#define BYTES(...)                                                                                 \
    ((struct bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})
