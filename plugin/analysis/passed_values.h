// The numbers that a call under way was given. Its argument registers are long overwritten, but
// what the caller made them from is often still in its own registers or its frame.
#pragma once

#include "plugin/analysis/failed_checks.h"
#include "plugin/inference/value_flow.h"

// For the call at `offset`. `clues` has the frame's callee-saved registers. Call it under
// `arena_guard`.
struct passed_values passed_values_find(struct arena *arena, struct target_memory memory,
                                        const struct record *record, uint32_t offset,
                                        const struct check_clues *clues);
