// The JIT merges equal statements that make no call, too. Their divisions, checks and helpers then
// stand for those of both.
#pragma once

#include "jit/attribution/order.h"

// Comes after every event has its candidates.
void merged_checks_add_candidates(struct matching *matching, struct order *order);
