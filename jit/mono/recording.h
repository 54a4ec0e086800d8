// Turns what was seen of a compilation into a record, and publishes it.
#pragma once

#include "jit/mono/class_cache.h"
#include "jit/mono/origins.h"

// Call it under `arena_guard`, once the code is emitted.
struct error *recording_publish(struct arena *arena, const struct compile *compile,
                                const struct attempts *attempts, const struct origins *origins,
                                struct class_cache *classes);
