// From one import's tokens to facts about its IL, with names for handles. Call these under
// `arena_guard` on the trace's arena.
#pragma once

#include "jit/coreclr/trace.h"

// Gives handles their names, and keeps the first failure.
struct naming {
    struct trace *trace;
    struct map methods;
    struct error *error;
};

// Looks up together the methods that the trace calls, which makes `naming_find` fast.
void naming_prepare(struct naming *naming);

// NULL for a handle of zero, and after a failure.
const struct method *naming_find(struct naming *naming, uintptr_t handle);

struct import_facts {
    struct token_fact *items; // by IL offset
    uint32_t *tokens;         // for each, the index of its token in the import
    uint32_t count;
};

// Also gives an IL offset to each token that has none: that of its first unclaimed use.
struct import_facts trace_facts(struct naming *naming, struct trace_import *import);
