// The runtime's modules, each opened when one of its methods or types is first mentioned.
#pragma once

#include "jit/base/map.h"
#include "jit/metadata/assembly.h"

struct coreclr_module {
    struct module module;
    uintptr_t handle;         // its ModuleID
    struct assembly assembly; // empty for a module that Reflection.Emit builds
    bool is_collectible;
    struct map dependents; // methods that die with it, from handle to id; methods.c guards it
    struct map type_names; // by their hashes, for its methods to share; methods.c guards it too
    struct map instances;  // precompiled generic code; instances.c fills and guards it
    struct map published;  // addresses of precompiled code; precompiled.c guards it
    struct map inliners;   // of what breakpoints await; inliners.c fills and guards it
    uint64_t inliners_patterns; // a hash of the patterns that it was filled for
    struct arena arena;
};

// The module lives until `coreclr_module_remove`.
struct error *coreclr_module_find(uintptr_t handle, struct coreclr_module **module);

// Forgets `handle`, and gives its module for the caller to destroy; NULL if it was never opened.
struct coreclr_module *coreclr_module_remove(uintptr_t handle);
void coreclr_module_destroy(struct coreclr_module *module);
