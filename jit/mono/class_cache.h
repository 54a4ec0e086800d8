// The types of Mono's classes, kept from one compilation to the next. One thread uses it at a time.
#pragma once

#include "jit/mono/api.h"
#include "jit/values/types.h"

// A zeroed one is empty.
struct class_cache {
    struct arena arena;
    struct type_source source;
    uint64_t generation;
};

void class_cache_deinit(struct class_cache *cache);

// Forgets what may be out of date. The types that were found before are no longer valid.
void class_cache_refresh(struct class_cache *cache);

// Unknown when there is no memory.
const struct type *class_cache_find(struct class_cache *cache, MonoClass *handle);
