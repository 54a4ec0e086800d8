// Watches the JIT at work, and publishes a record of each method that it compiles.
#pragma once

#include <stdint.h>

#include "jit/base/error.h"

// Call once, when the profiler starts. Fails if this JIT's interface is not one that we know.
struct error *coreclr_watch_jit(void);

// Call on the compiling thread when the runtime reports that `handle` is compiled, or failed to.
void coreclr_compilation_finished(uintptr_t handle);
