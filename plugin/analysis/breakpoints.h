// Where in compiled code a breakpoint belongs. Locations are those of jit/agent/patterns.h.
#pragma once

#include "plugin/target/target.h"

// Where one call of a method begins: past the prologue, or at the start of an inlined copy.
struct entry {
    uint64_t address; // zero for a copy to which no instruction is attributed
    const struct method *method;
    bool is_in_dwarf; // not so if the instruction there is shown as its caller's
};

typedef ARRAY(struct entry) entry_list;

// Adds the entries of the methods that `pattern` names: in the code at `only_at`, or if that is
// zero in all code.
struct error *entries_find(struct target *target, const char *pattern, uint64_t only_at,
                           struct arena *arena, entry_list *entries);

// How many levels of the inline chain at `address` lead to `location`. Zero if a stop there would
// be false: GDB slides a line into the next method, and takes code that is entered in mid-loop for
// the start of a call, and may stop twice in a line. `others` are all addresses of the breakpoint.
uint32_t location_depth_at(const struct record *record, const char *location, uint64_t address,
                           const uint64_t *others, size_t other_count);
