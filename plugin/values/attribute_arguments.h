// The arguments of a custom attribute (ECMA-335, II.23.3). Call it under `arena_guard`.
#pragma once

#include "plugin/analysis/json.h"
#include "plugin/values/enum_search.h"

// Writes the members "arguments", "named" and "complete". `signature` is that of the constructor.
void attribute_arguments_write(struct json *json, const struct enum_search *enums,
                               struct type_list type_arguments, struct bytes signature,
                               struct bytes blob);
