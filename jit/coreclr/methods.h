// From the runtime's method handles to names and lines. Any thread may call these, inside a
// profiler callback. Outside one, they may fail for a module that has no file.
#pragma once

#include "jit/base/error.h"
#include "jit/base/map.h"
#include "jit/record/method.h"

// `handle` is a FunctionID, which is also the JIT's method handle. The result is cached, and lives
// until the runtime unloads the method or its module.
struct error *coreclr_method_find(uintptr_t handle, const struct method **method);

// Gives each key of `handles` its method as a pointer, if that is cached. It is faster than to find
// them one by one.
void coreclr_methods_recall(struct map *handles);

// Read on first use, and as long-lived as the method. Empty when its module has no usable PDB.
struct sequence_points coreclr_method_points(const struct method *method);

uintptr_t coreclr_method_handle(const struct method *method);

// The image, tables and PDB of the method's module. NULL when it has no module, and empty when
// Reflection.Emit built that.
struct assembly;
const struct assembly *coreclr_method_assembly(const struct method *method);

// Whether the runtime may free the method: a dynamic one, or one that involves a collectible type.
bool coreclr_method_is_collectible(const struct method *method);

// The runtime is about to free this dynamic method or module, and may reuse its handles. These
// withdraw their records too.
void coreclr_forget_method(uintptr_t handle);
void coreclr_forget_module(uintptr_t handle);
