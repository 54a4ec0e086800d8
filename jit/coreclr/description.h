// Asks the runtime what a method handle stands for. methods.c keeps the answers.
#pragma once

#include "jit/coreclr/modules.h"

#define TAIL_DISPATCHER "System.Runtime.CompilerServices.RuntimeHelpers.DispatchTailCalls"

// A zeroed one is ready. All that it holds is in `arena`.
struct description {
    struct method method; // without an id
    struct coreclr_module *module;
    ARRAY(struct coreclr_module *) collectible_modules; // the method dies with any of these
    struct arena arena;
    struct map class_names;
    struct error *error; // the first that a callback met
};

struct error *description_init(struct description *description, uintptr_t handle);
void description_deinit(struct description *description);
