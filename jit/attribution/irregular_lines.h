// Most lines start once, at the JIT's mark. A line is irregular if the JIT has repeated it, as in a
// cloned loop or a finally block, or if its first code is some part that was moved or has no mark.
#pragma once

#include "jit/attribution/span_list.h"

// Sets `is_irregular` on each start of such a line.
void irregular_lines_flag(struct span_list *list);
