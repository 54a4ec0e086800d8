// Stands between the runtime and its JIT. Every call passes through unchanged.
#pragma once

#include "jit/coreclr/trace.h"

// `compiled` runs as the JIT returns, and so before any thread can run the code. It takes the
// trace, which has no code if the JIT failed.
struct error *jit_observer_install(void (*compiled)(struct trace *));
