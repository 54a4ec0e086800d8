// Why a call that a sample passed through was a call at all.
#pragma once

#include "plugin/analysis/logical_stack.h"

struct refusal {
    const char *reason;
    bool is_derived; // the words are ours, not the JIT's
};

// `caller` must have a record.
struct refusal refusal_find(const struct logical_frame *caller, const struct method *callee);
