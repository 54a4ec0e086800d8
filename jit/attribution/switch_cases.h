// A jump table keeps the order of the IL's cases, however their blocks are moved. So the first call
// of a case is told from equal calls in the others, which often have no marks.
#pragma once

#include "jit/attribution/matching.h"

// Sets `cases` for the calls that only a jump table leads to, and `cases_of_steps` if there are
// any.
void switch_cases_find(struct matching *matching);
