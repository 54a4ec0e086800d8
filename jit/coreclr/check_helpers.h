// Tells a debugger where the code starts that a failed range or overflow check calls.
#pragma once

#include "jit/attribution/evidence.h"

// For the target of each direct call. Until .NET 9 the helpers are native code.
void check_helpers_note_call(struct call_target target, uint64_t address);

// For each record. Since then they are methods, and the check calls a stub that must not get a
// breakpoint: the runtime tells its kind by its first byte.
void check_helpers_note_code(const struct record *record);
