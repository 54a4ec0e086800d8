// Two small ELF objects that steer GDB's handling of the user's breakpoints.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/reader.h"

struct alias {
    const char *name;
    uint64_t address;
};

// Nothing but function symbols, through which GDB finds methods under names that no DWARF has.
struct error *alias_object_write(struct arena *arena, const struct alias *aliases, size_t count,
                                 struct bytes *object);

// GDB disables a breakpoint whose symbols vanish, unless they went with a section that held its
// address; then it is pending again. This object has such a section for every address, and is
// unloaded when the process ends.
struct error *anchor_object_write(struct arena *arena, struct bytes *object);
