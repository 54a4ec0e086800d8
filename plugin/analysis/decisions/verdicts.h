// Once the JIT has ruled a method out for good, it only says that it remembers doing so. This finds
// the compilation in which it gave the real reason.
#pragma once

#include "jit/base/map.h"
#include "plugin/target/target.h"

struct verdict {
    const char *reason; // NULL if no record has it
    const struct method *root;
    bool is_final; // the search may stop
};

// Zero it and set `arena`, then call the functions in order, under `arena_guard`.
struct verdicts {
    struct arena *arena;
    struct map by_callee;
    ARRAY(const struct method *) callees;
};

// Notes a decision that will be asked about.
void verdicts_want(struct verdicts *verdicts, const struct decision *decision);
struct error *verdicts_search(struct verdicts *verdicts, struct target *target);

// NULL unless the decision repeats an earlier one that was found.
const struct verdict *verdicts_find(const struct verdicts *verdicts,
                                    const struct decision *decision);

// Whether the JIT remembers the callee only because it is marked NoInlining.
bool decision_obeys_attribute(const struct decision *decision);
