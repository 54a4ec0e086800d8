// ELF objects that steer GDB's handling of the user's breakpoints.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/reader.h"

struct alias {
    const char *name; // of a method, or of a line's file
    uint64_t address;
    // If not zero, it is for `info symbol` alone: data, in the section of `object_anchor`.
    uint32_t size;
    uint32_t line; // zero for a method
};

// Nothing but symbols and rows of line tables, through which GDB finds names and lines at addresses
// where the methods' own DWARF has none.
struct error *alias_object_write(struct arena *arena, const struct alias *aliases, size_t count,
                                 struct bytes *bytes);

// GDB disables a breakpoint whose symbols vanish, unless they went with a section that held its
// address; then it is pending again. This gives such a section, for every address, to an object
// of jit/symfile/object.h that has no records.
struct error *object_anchor(void *object, size_t size);
