// Matches the events that no call of the IL names: memory accesses and divisions, which the
// hardware may turn into exceptions, failed checks, and calls of the runtime's helpers.
#pragma once

#include "jit/attribution/order.h"

// Comes after the calls are settled, since it uses their order.
void faults_match(struct matching *matching, struct order *order);
