// The custom attributes of a method and of the type that declares it.
#pragma once

#include "plugin/analysis/json.h"
#include "plugin/values/type_table.h"

// Writes the ATTRIBUTES of docs/json.md, or null if the module's metadata cannot be had. Call it
// under `arena_guard`.
void attributes_write(struct json *json, struct type_table *table, struct arena *arena,
                      const struct module *module, uint32_t method_token);
