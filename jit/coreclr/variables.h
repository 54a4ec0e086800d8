// The arguments and locals of code that CoreCLR's JIT compiled.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/reader.h"
#include "jit/record/record.h"

// `native_variables` is the array that the JIT gave to ICorJitInfo::setVars for the root.
// Call it under `arena_guard`, once the record has its nodes, spans and regions.
void coreclr_describe_variables(struct arena *arena, struct bytes native_variables,
                                struct record *record);
