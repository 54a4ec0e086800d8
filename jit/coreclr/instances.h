// Finds a generic method's instance in a ReadyToRun image. The runtime does not say which code it
// chose, and asking it who owns an address can crash it when the method there is not yet bound.
#pragma once

#include "jit/coreclr/modules.h"

// Sets `function` to NO_FUNCTION if the module's image has no instance that is surely this one.
struct error *instances_find(struct coreclr_module *module, uintptr_t method, struct arena *arena,
                             uint32_t *function);
