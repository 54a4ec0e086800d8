// What the statement marks say. The code after a mark may come from that statement, from the
// results of what it inlined, from later IL that has no mark, from the statement before, whose
// value the JIT moved into it, and from the start of the next. Those steps are the mark's scope.
#pragma once

#include "jit/attribution/matching.h"

struct scope {
    index_array steps;
    uint32_t own_count;   // so many steps lie between the mark and the next ones
    uint32_t moved_count; // the steps after so many belong to an earlier statement that has a mark
    bool is_cut_short;
};

// Sets the marks that reach each block and event.
void scope_spread_marks(struct matching *matching);

const struct scope *scope_of(struct matching *matching, uint32_t marked_step);

// The steps with any of `traits` in the scope of any of the marks. The array is `scratch`.
index_array *scope_collect(struct matching *matching, const struct reaching_marks *marks,
                           uint32_t traits);

// Keeps the steps that are in the scope of all the marks, or else of some. False if none is.
bool scope_filter(struct matching *matching, const struct reaching_marks *marks,
                  index_array *steps);

// False only if the marks are known, and the step is in the scope of none.
bool scope_may_hold(struct matching *matching, const struct reaching_marks *marks, uint32_t step);

// A call that stands after its own mark was not moved to another. So it leaves the candidates of an
// event that has some from its own mark. Returns whether any did.
bool scope_send_steps_home(struct matching *matching);
