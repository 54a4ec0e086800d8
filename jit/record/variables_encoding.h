// The variables of an encoded record.
#pragma once

#include "jit/record/string_pool.h"
#include "jit/record/variables.h"

void variables_encode(struct writer *out, struct string_pool *strings,
                      const struct variables *variables);

// Call it under `arena_guard`, and then check the reader and `variables_are_in_range`.
struct variables variables_decode(struct reader *in, struct bytes strings, struct arena *arena);
