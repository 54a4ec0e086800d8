// Which static fields keep what their class's constructor gave them, as the IL of the program's
// assemblies shows.
#pragma once

#include "plugin/inference/known_objects.h"

// Finds the one `stsfld` that assigns the field, in its class's constructor. False if anything else
// may change it, or an item of its array. Call it under `arena_guard` of the resolver's arena.
bool fixed_field_find_store(struct resolver *resolver, struct known_field field, bool is_array,
                            const struct known_method **constructor, uint32_t *il_offset);
