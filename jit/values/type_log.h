// The library's end of the type log. Any thread may call these. A type that could not be kept is
// noted for `jit status`, and the debugger then takes it for incomplete.
#pragma once

#include "jit/record/method.h"
#include "jit/values/types.h"

// Comes before the other calls, and after `agent_start`.
void type_log_start(const struct object_layout *layout);

// Calls `work` under `arena_guard` on the arena of `source`, which this makes and frees.
void type_log_run(struct type_source source, void (*work)(struct type_source *, uint64_t handle),
                  uint64_t handle);

bool type_log_has(uint64_t handle, bool is_laid_out);

// Whether to name the fields of this definition: a crash report needs them with no assembly at
// hand.
bool type_log_names_fields(const char *definition);

// Does nothing if the log has as much. Call it under `arena_guard` on the arena of `source`.
void type_log_add(struct type_source *source, const struct type_entry *entry);

// The fields of a closure or a state machine that a compiler made; none if it is not in the log.
// Call it under `arena_guard`.
struct type_entry type_log_find_generated(struct arena *arena, const struct module *module,
                                          const struct type *type);

// Drops the module's types, and every type that has one of them among its arguments.
void type_log_forget_module(const struct module *module);
