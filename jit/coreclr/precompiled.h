// Records of ReadyToRun code, which the runtime takes from an image instead of compiling it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Before the runtime binds the code. False if it holds a breakpoint's method, and the debugger
// cannot stop there: then the JIT has to compile it.
bool coreclr_precompiled_code_suits_debugger(uintptr_t handle);

// Call when the runtime has chosen precompiled code for `handle`, which is before that code runs.
void coreclr_precompiled_code_found(uintptr_t handle);

// After a late attach: publishes the module's precompiled P/Invoke stubs, which no rundown lists.
void coreclr_publish_precompiled_imports(uintptr_t module_handle);
