// Where in compiled code a breakpoint belongs.
#pragma once

#include "plugin/target/target.h"

struct locator {
    struct target *target;
    struct inference *inference;
    struct target_memory memory;
    const char *location; // as in jit/agent/patterns.h
    struct arena *arena;
};

// Where calls of a method begin, past the prologue or at an inlined copy; or where a line does.
struct entry {
    uint64_t address; // zero for a copy at which some calls cannot stop
    const struct method *method;
    const struct record *record;
    uint32_t node;
    bool is_in_dwarf;                // so GDB finds it by the method's full name
    struct source_position position; // of a line; its number is zero if the DWARF shows it there
    uint32_t asked_line;             // what GDB looks for
    bool replaces_rows; // its line stops at entries alone, whatever else the DWARF has for it
};

typedef ARRAY(struct entry) entry_list;

// Adds the entries in the code at `only_at`, or if that is zero in all code. Those of a line are
// only where the DWARF lacks it, or where it is irregular.
struct error *entries_find(const struct locator *locator, uint64_t only_at, entry_list *entries);

// The same for one record, under `arena_guard`.
void entries_add(const struct locator *locator, const struct record *record, entry_list *entries);

// The start of the line that a FILE:LINE means, if that is in the method. `is_known` is false if
// the method's lines cannot be read.
const struct sequence_point *locator_line_in(const struct locator *locator,
                                             const struct method *method, bool *is_known);

// Whether to enter the code is not to call its method, as when a loop or an async method goes on.
bool locator_skips_entry(const struct locator *locator, const struct record *record);

// What a stop at an address means.
struct arrival {
    bool is_managed;
    // How many of the inline levels that GDB has there lead to the location. Zero if a stop would
    // be false: GDB slides a line into the next method, takes code that is entered in mid-loop for
    // the start of a call, may stop twice in a line, and takes any code of a copy for its start.
    uint32_t depth;
    uint32_t node; // if not zero, the copy that is called, though GDB has no level for it there
    const struct method *method;
    uint32_t line; // if not zero, the line that is reached, though GDB has another there
};

struct error *arrivals_find(const struct locator *locator, const uint64_t *addresses, size_t count,
                            struct arrival **arrivals);
