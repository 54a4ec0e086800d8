// A method's instructions, and what they do to its variables. Serves il_run.c.
#pragma once

#include "plugin/inference/resolver.h"

struct variable_use {
    bool is_assigned;
    bool is_untracked; // may change where a run does not see it: by its address, or in a handler
};

struct il_outline {
    ARRAY(struct il_instruction) instructions;
    uint32_t argument_count;
    uint32_t variable_count; // the arguments, and then the locals
    struct variable_use *uses;
    bool has_loops;
};

// Call it under `arena_guard`.
struct il_outline il_outline_read(struct arena *arena, const struct known_method *method);

// The number of the variable that an instruction names.
uint32_t il_outline_variable(const struct il_outline *outline,
                             const struct il_instruction *instruction);
