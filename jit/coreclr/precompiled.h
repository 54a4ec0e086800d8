// Records of ReadyToRun code, which the runtime takes from an image instead of compiling it.
#pragma once

#include <stdint.h>

// Call when the runtime has chosen precompiled code for `handle`, which is before that code runs.
void coreclr_precompiled_code_found(uintptr_t handle);

// After a late attach: publishes the module's precompiled P/Invoke stubs, which no rundown lists.
void coreclr_publish_precompiled_imports(uintptr_t module_handle);
