// libdwarf on an object in memory.
#pragma once

#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>

#include "jit/symfile/symfile.h"

// Must not move while it is open, and borrows the contents.
struct readback {
    Dwarf_Debug debug;
    Dwarf_Error error; // pass its address to libdwarf, and the result to `readback_result`
    Dwarf_Obj_Access_Interface access;
};

struct error *readback_open(struct readback *readback, const struct contents *contents);
void readback_close(struct readback *readback);
#define AUTO_READBACK __attribute__((cleanup(readback_close)))

// An error unless `result` is DW_DLV_OK.
struct error *readback_result(struct readback *readback, int result, const char *what);

// The DIE of the next unit; NULL after the last.
struct error *readback_next_unit(struct readback *readback, Dwarf_Die *unit);

// Whether libdwarf accepts every unit's header and DIE.
struct error *readback_check(const struct contents *contents);
