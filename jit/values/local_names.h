// The names and scopes of a method's locals, from whichever symbols its assembly has.
#pragma once

#include "jit/metadata/assembly.h"
#include "jit/values/blocks.h"

struct named_local {
    const char *name; // empty if the compiler hides it
    uint32_t index;
    struct il_range scope;
};

typedef ARRAY(struct named_local) named_locals;

// Call it under `arena_guard`.
named_locals local_names_read(struct arena *arena, const struct assembly *assembly, uint32_t token);

// The scope of a local that a state machine holds, by `captures_scope_number`.
struct il_range local_names_hoisted_scope(const struct assembly *assembly, uint32_t token,
                                          uint32_t number);
