// Call sites for the tail calls that the JIT decides after inlining, when it names only the callee.
// Call these under `arena_guard` on the trace's arena.
#pragma once

#include "jit/coreclr/inline_history.h"

// Before attribution: notes which calls may have become loops.
void tail_decisions_note_loops(const struct trace *trace, struct inline_history *history);

// After it, since the record's tail jumps tell which of several calls was the one.
void tail_decisions_add(struct naming *naming, struct inline_history *history,
                        const struct record *record);
