// The checks of one record against what libdwarf reads. They run under `arena_guard`.
#pragma once

#include "jit/base/map.h"
#include "jit/symfile/unit.h"
#include "plugin/target/readback.h"
#include "plugin/target/verify/verify.h"

struct witness {
    struct readback readback;
    struct verified *verified;
    struct map frames; // the FDEs not yet matched, by address

    // Of the current record.
    struct arena *arena;
    const struct record *record;
    Dwarf_Die unit;
    char **files;
    Dwarf_Signed file_count;
};

// Calls a function of libdwarf, adding its last argument.
#define TRY_READ(witness, function, ...)                                                           \
    TRY(readback_result(&(witness)->readback, function(__VA_ARGS__, &(witness)->readback.error),   \
                        #function))

#define REQUIRE(witness, condition, what)                                                          \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return error_create("the DWARF of %s differs from its record in %s",                   \
                                (witness)->record->nodes[0].method->display, what);                \
    } while (0)

bool witness_file_is(const struct witness *witness, uint64_t number, const char *file);

struct error *verify_entries(struct witness *witness);
struct error *verify_lines(struct witness *witness);
struct error *verify_frames(struct witness *witness);
