// The objects and delegates that a class's constructor leaves in static fields for good. Serves
// il_values.c.
#pragma once

#include "plugin/inference/il_run.h"

// What `ldsfld` with this token of this assembly loads.
struct known_value static_value_of(struct il_runner runner, struct known_assembly *assembly,
                                   uint32_t token);

// What `ldelem` takes from an array that came from there.
struct known_value static_value_item(struct known_value array, struct known_value index);
