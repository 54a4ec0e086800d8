// What the IL shows of an object beyond its origin, as far as the JIT folds branches by it: that it
// is not null, how long a new array is, and which type `typeof` names.
#pragma once

#include "jit/attribution/il_effects.h"

// For each instruction with its operands, or each call with its arguments. Returns `result`, or the
// constant that takes its place.
uint32_t il_objects_follow(struct il_evaluator *evaluator, const struct il_instruction *instruction,
                           const struct token_fact *fact, const uint32_t *operands,
                           uint32_t result);

bool il_object_exists(const struct il_evaluator *evaluator, uint32_t value);
