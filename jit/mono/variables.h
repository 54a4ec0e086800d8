// The arguments and locals of code that Mono's JIT compiled.
#pragma once

#include "jit/base/arena.h"
#include "jit/mono/class_cache.h"
#include "jit/mono/layout.h"
#include "jit/record/record.h"

// What the instrumentation filter answers for a method that is about to be compiled.
MonoProfilerCallInstrumentationFlags variables_instrumentation(void);

// Call it under `arena_guard`, once the record has its nodes, spans and regions.
void variables_of_compilation(struct arena *arena, const struct compile *compile,
                              struct class_cache *classes, struct record *record);
