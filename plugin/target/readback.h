// libdwarf on an object in memory. Never let it open a file: it then takes every later object of
// the process for a file too, and crashes.
#pragma once

#include <libdwarf/dwarf.h>
#include <libdwarf/libdwarf.h>

#include "jit/symfile/symfile.h"

struct readback_section {
    const char *name; // NULL for none
    uint64_t address;
    struct bytes bytes;
};

// Must not move while it is open, and borrows the contents.
struct readback {
    Dwarf_Debug debug;
    Dwarf_Error error; // pass its address to libdwarf, and the result to `readback_result`
    Dwarf_Obj_Access_Interface access;
    struct readback_section sections[SECTION_COUNT];
};

struct error *readback_open(struct readback *readback, const struct contents *contents);
// The same for a zeroed readback whose `sections` the caller has filled.
struct error *readback_open_sections(struct readback *readback);
void readback_close(struct readback *readback);
#define AUTO_READBACK __attribute__((cleanup(readback_close)))

// An error unless `result` is DW_DLV_OK.
struct error *readback_result(struct readback *readback, int result, const char *what);

// The DIE of the next unit; NULL after the last.
struct error *readback_next_unit(struct readback *readback, Dwarf_Die *unit);

// Whether libdwarf accepts every unit's header and DIE.
struct error *readback_check(const struct contents *contents);
