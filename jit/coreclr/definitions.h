// What the runtime's class and method handles are instances of.
#pragma once

#include "jit/base/arena.h"

struct definition {
    uintptr_t module; // zero for a class with no definition: an array, a pointer, a type parameter
    uint32_t token;   // its row is zero for a method of an array
    uint32_t argument_count;
    uintptr_t *arguments; // class handles, in the arena
};

struct error *definition_of_class(uintptr_t handle, struct arena *arena, struct definition *found);
struct error *definition_of_method(uintptr_t handle, struct arena *arena, struct definition *found);

// Also for shared generic code, whose class the profiler API withholds.
uintptr_t class_of_method(uintptr_t handle);

// "Get", "Set", "Address" or ".ctor".
const char *array_method_name(uintptr_t handle);
