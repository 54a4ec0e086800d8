// Spans from marks that are exact, which leave nothing to match.
#pragma once

#include "jit/attribution/span_list.h"

void spans_from_exact_marks(struct span_list *list);
