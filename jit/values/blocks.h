// Nests the scopes of variables into lexical blocks.
#pragma once

#include "jit/base/arena.h"
#include "jit/record/variables.h"

struct il_range {
    uint32_t start;
    uint32_t end;
};

#define WHOLE_METHOD ((struct il_range){0, UINT32_MAX})

// Sets the blocks of `variables`, and the block of each of `items`, whose scopes are in `scopes`.
// Call it under `arena_guard`.
void blocks_arrange(struct arena *arena, struct variable *items, const struct il_range *scopes,
                    uint32_t il_size, struct variables *variables);
