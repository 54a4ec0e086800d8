// What each reason of a JIT means, and what a programmer can do about it.
#pragma once

enum reason_kind {
    REASON_OF_SITE,             // another call of the same method may fare better
    REASON_OF_CALLEE,           // holds at every site, so the runtime remembers it
    REASON_REMEMBERED,          // stands for an attribute, or for an earlier REASON_OF_CALLEE
    REASON_BUDGET,              // the caller used up something that the JIT rations
    REASON_OF_CALLEE_OR_BUDGET, // the JIT has the same words for both
};

struct reason {
    const char *text; // as the JIT words it
    enum reason_kind kind;
    const char *explanation; // one sentence
};

// NULL for a reason that we do not know.
const struct reason *reason_find(const char *text);
