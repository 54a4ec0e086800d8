// The metadata of a process's assemblies, read on first use: from the file if that is the very
// build that the process loaded, and otherwise from its memory.
#pragma once

#include "jit/base/map.h"
#include "jit/metadata/tables.h"
#include "jit/values/type_entry.h"
#include "plugin/target/target.h"

// Set `memory`, and zero the rest.
struct metadata_cache {
    struct target_memory memory;
    struct map assemblies;
};

void metadata_cache_deinit(struct metadata_cache *cache);

// NULL if it is nowhere. With no `mvid`, whichever build is at the path.
const struct metadata *metadata_cache_find(struct metadata_cache *cache,
                                           const struct type_module *module);
