// Catches up with a runtime that was already running when it loaded the library.
#pragma once

#include <stdint.h>

#include "jit/base/reader.h"

// Call before the runtime's callbacks begin, and then once they have. The second starts to publish
// a record of all the code that exists.
void coreclr_late_attach_begin(void);
void coreclr_late_attach_finish(void);

// An event from the EventPipe session that only a late attach opens.
void coreclr_late_attach_event(uint32_t id, struct bytes payload);

// Call before the runtime frees a dynamic method, or a module.
void coreclr_late_attach_forget_method(uintptr_t handle);
void coreclr_late_attach_forget_module(uintptr_t handle);
