// The questions that people ask about decisions. Each writes the `inlines` object of docs/json.md,
// but with refused tail calls still among the decisions.
#pragma once

#include "plugin/analysis/json.h"
#include "plugin/target/target.h"

enum report_scope {
    REPORT_ROOTS,   // the trees of every compiled version of `methods`
    REPORT_CALLEES, // every decision about a call of `methods`
    REPORT_USERS,   // every call from or to the user's own code
    REPORT_EVERYTHING,
};

// Call it under `arena_guard`.
struct error *decision_report_write(struct arena *arena, struct target *target,
                                    enum report_scope scope, struct method_list methods,
                                    struct json *json);

// Why this code has no decisions, and how to get them. NULL if the JIT was watched optimizing it.
const char *record_silence(const struct record *record);
