// The DIEs of arguments and locals, and .debug_loc.
#pragma once

#include "jit/symfile/unit.h"

struct variable_entries {
    uint32_t *types; // the offset of each variable's type in the unit
    uint32_t *first; // by scope: one more than the index of its first variable, or zero
    uint32_t *next;  // by variable, likewise
};

// Writes the types. They belong inside the method's DIE, where GDB's index does not take them in.
struct variable_entries unit_begin_variables(struct unit *unit, size_t unit_offset);

void unit_write_variables(struct unit *unit, const struct variable_entries *entries,
                          uint32_t scope);
