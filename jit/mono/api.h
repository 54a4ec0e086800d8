// The functions that Mono exports. The references are weak, so that the library loads into any
// process; call none of them unless `api_find_missing` has found them all.
#pragma once

#include <mono/jit/jit.h>
#include <mono/metadata/appdomain.h>
#include <mono/metadata/assembly.h>
#include <mono/metadata/attrdefs.h>
#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/mono-debug.h>
#include <mono/metadata/profiler.h>
#include <stdbool.h>

#include "jit/base/reader.h"

// Exported, but in no installed header.
MONO_API MonoGenericContext *mono_method_get_context(MonoMethod *method);
MONO_API MonoGenericContext *mono_class_get_context(MonoClass *type);
MONO_API void *monoeg_malloc0(size_t size);
MONO_API void *monoeg_g_hash_table_lookup(void *table, const void *key);
MONO_API char *monoeg_g_array_free(void *array, int32_t with_items);

#define MONO_FUNCTION(name) extern __typeof__(name) name __attribute__((weak));
#include "jit/mono/api.def"
#undef MONO_FUNCTION

// The name of a function that this Mono lacks, or NULL.
const char *api_find_missing(void);

struct bytes api_header_code(MonoMethodHeader *header);
