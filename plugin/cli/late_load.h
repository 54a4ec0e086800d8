// Brings the library into a process that was started without it.
#pragma once

#include "jit/base/arena.h"

// `process` is the id as the user typed it. Returns once the process has the library and its
// existing code is recorded. The arena must be under a guard.
struct error *ensure_library_in(struct arena *arena, const char *process);
