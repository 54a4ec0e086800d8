// From the runtime's method handles to names and lines. Any thread may call these, inside a
// profiler callback.
#pragma once

#include "jit/base/error.h"
#include "jit/record/method.h"

// `handle` is a FunctionID, which is also the JIT's method handle. The result is cached, and lives
// until the runtime unloads the method or its module.
struct error *coreclr_method_find(uintptr_t handle, const struct method **method);

// Read on first use, and as long-lived as the method. Empty when its module has no usable PDB.
struct sequence_points coreclr_method_points(const struct method *method);
