// The last step of attribution: spans for all of the code.
#pragma once

#include "jit/attribution/matching.h"
#include "jit/attribution/span_list.h"

// From the events' candidates, and from the marks for the code between the events.
void spans_from_matching(struct matching *matching, struct span_list *list);
