// Tells the debugger of each throw, and of an exception that nothing is going to handle.
#pragma once

#include "jit/mono/api.h"

void exceptions_watch(MonoProfilerHandle profiler);
