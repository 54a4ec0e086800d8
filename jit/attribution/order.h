// What the order of calls says. However the JIT moves and clones blocks, each path through the code
// makes its calls in the order of some path through the IL.
#pragma once

#include "jit/attribution/matching.h"

struct order;

// Comes after the calls have their first candidates.
struct order *order_create(struct matching *matching);

enum order_demand {
    SOME_PATH,  // holds even where the JIT merged calls
    EVERY_PATH, // if any candidate can meet that
};

// Drops the candidates that cannot follow the calls before the event, or lead to those after it.
// Returns whether it dropped any.
bool order_narrow(struct order *order, struct event *event, enum order_demand demand);

// Whether `step` could be the event on at least one path that leads there, or away from there.
bool order_allows(struct order *order, const struct event *event, uint32_t step,
                  enum direction direction);

// The same for the paths that lead there, without those that come round a loop.
bool order_allows_first_turn(struct order *order, const struct event *event, uint32_t step);
