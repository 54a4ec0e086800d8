// Watches Mono's JIT at work, and publishes a record of each method that it compiles or loads.
#pragma once

#include "jit/mono/api.h"

// Call once, before Mono has a second thread.
void compilation_watch(MonoProfilerHandle profiler);
