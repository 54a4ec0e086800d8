// Mono writes down where it emits each instruction if the compilation has a table for that. Turning
// on its debug support would give it one, and would also put lines into the program's stack traces.
#pragma once

#include "jit/mono/layout.h"

// A zeroed one has lent nothing.
struct line_table_loan {
    bool is_lent;
    MonoMethod *method; // while `stand_in` has its place
    struct wrapper stand_in;
};

// Mono is about to emit the prologue. Does nothing if the compilation has a table already.
void line_table_lend(struct line_table_loan *loan, struct compile *compile);

// Mono has emitted the prologue, and is setting the table up.
void line_table_opened(struct line_table_loan *loan, struct compile *compile);

// The code is emitted. False if the table is Mono's own, and so stays.
bool line_table_take_back(struct line_table_loan *loan, struct compile *compile);
