// Puts Mono's types in the type log. It lays out only those that Mono has had to lay out itself,
// because doing so may load assemblies. Handles are MonoClass pointers.
#pragma once

#include "jit/mono/layout.h"
#include "jit/values/types.h"

extern const struct object_layout types_object_layout;

void types_watch(MonoProfilerHandle profiler);

// The rest run under `arena_guard`, in a USING_KNOWN scope.

// For a `struct type_source`.
bool types_identify(struct type_source *source, uint64_t handle, struct type_entry *entry);

// `instance` may be NULL.
const uint64_t *types_handles_of(struct arena *arena, const struct generic_instance *instance,
                                 uint32_t *count);

// Mono has no event for a struct that is never boxed. Does nothing for other types.
void types_log_struct(struct type_source *source, MonoType *type);
