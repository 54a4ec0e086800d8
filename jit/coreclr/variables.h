// The arguments and locals of code that CoreCLR's JIT compiled.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/reader.h"
#include "jit/values/describe.h"

struct variable_claims {
    struct slot_location *items;
    uint32_t count;
    uint32_t arguments_placed; // the offset until which arguments are on the move; may be zero
};

// `native_variables` is the array that the JIT gave to ICorJitInfo::setVars for the root.
// Call both under `arena_guard`.
struct variable_claims coreclr_read_variables(struct arena *arena, struct bytes native_variables);

// For a record that has its nodes, spans and regions.
void coreclr_describe_variables(struct arena *arena, struct variable_claims claims,
                                struct record *record);
