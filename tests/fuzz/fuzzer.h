// What every fuzz target has in common.
#pragma once

#include <stdlib.h>

#include "jit/base/error.h"
#include "jit/base/reader.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// What a parser promises about its result, whatever the input.
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

// A refusal is a right answer, as long as it names a cause.
static inline bool accepts(struct error *error)
{
    REQUIRE(!error || *error->message);
    error_destroy(error);
    return !error;
}
