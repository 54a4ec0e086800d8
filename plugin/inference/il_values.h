// The value that one IL instruction makes of known operands. Serves il_run.c.
#pragma once

#include "plugin/inference/il_run.h"

// For any instruction of `method` but a call or the load of a variable.
struct known_value il_value_of(struct il_runner runner, const struct known_method *method,
                               const struct il_instruction *instruction,
                               const struct known_value *operands);

// For `newobj`.
struct known_value il_value_constructed(struct resolver *resolver, const struct known_call *call);
