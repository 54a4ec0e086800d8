// Code that the JIT moved out of a loop, to run once before it.
#pragma once

#include "jit/attribution/matching.h"

// Whether the event comes just before a loop, and lies in fewer loops than its one candidate does.
bool event_is_hoisted(const struct matching *matching, const struct event *event);
