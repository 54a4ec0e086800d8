// Where a method's handlers keep the exception that they run for.
#pragma once

#include "jit/mono/origins.h"

// Adds CURRENT_EXCEPTION_NAME to the variables of a method that has handlers. `marks` name nodes,
// and those of the body end at `body_end`. Call it under `arena_guard`.
void handlers_describe(struct arena *arena, const struct compile *compile, code_marks marks,
                       uint32_t body_end, struct record *record);
