// Stands between the runtime and its JIT. Every call passes through unchanged.
#pragma once

#include "jit/coreclr/trace.h"

struct error *jit_observer_install(void);

// The trace of this thread's last compilation, which then belongs to the caller. It has no code if
// the JIT failed. NULL if that was not of `method`, or there was no memory.
struct trace *jit_observer_take(uintptr_t method);
