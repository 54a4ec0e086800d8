// All range checks of an optimized method jump to one block that throws, and so do its overflow
// checks. The registers may still tell which of them failed.
#pragma once

#include "jit/attribution/machine_code.h"
#include "jit/base/arena.h"
#include "jit/record/record.h"
#include "plugin/target/target.h"

enum {
    // Whatever stubs lie between a check and its helper, they keep these.
    KEPT_UNTIL_HELPER =
        CALLEE_SAVED | 1 << RDI | 1 << RSI | 1 << RDX | 1 << RCX | 1 << R8 | 1 << R9,
};

// The machine as the failed check left it. The throw overwrites all but the callee-saved registers.
struct check_clues {
    uint64_t registers[REGISTER_COUNT];
    uint32_t lengths[REGISTER_COUNT]; // of the array, string or span that each may point to
    uint16_t known;                   // a bit for each register
    uint16_t readable;                // and for each length
    bool has_lengths;
};

// Only before the throw, which may have the collector move the arrays.
void check_clues_read_lengths(struct check_clues *clues, struct target_memory memory);

// Whether `span`, which may be NULL, could be such a block with several checks.
bool failed_check_is_open(const struct span *span);

// A span with the readings of just those checks that fit the clues, or else `span` itself. Call it
// under `arena_guard`.
const struct span *failed_check_narrow(struct arena *arena, struct target_memory memory,
                                       const struct record *record, const struct span *span,
                                       const struct check_clues *clues);
