// All range checks of an optimized method jump to one block that throws, and so do its overflow
// checks and those of its lists. The registers may still tell which of them failed.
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

// How far memory still is as the failed check saw it.
enum memory_state {
    MEMORY_CHANGED,
    // Another thread may have had the collector move arrays, which dead registers do not follow.
    MEMORY_SHARED_AND_MOVING,
    MEMORY_SHARED, // another thread may have stored to fields
    MEMORY_UNTOUCHED,
};

// The machine as the failed check left it. The throw overwrites all but the callee-saved registers.
struct check_clues {
    uint64_t registers[REGISTER_COUNT];
    uint16_t known;        // a bit for each
    bool has_doubtful_rax; // which some stubs overwrite
    enum memory_state memory_state;
};

// The code offsets of the branches that may have led to the block. None, if nothing can be told.
struct suspect_list {
    const uint32_t *offsets;
    uint32_t count;
};

// Whether `span`, which may be NULL, could be such a block with several checks.
bool failed_check_is_open(const struct span *span);

// Call these two under `arena_guard`.
struct suspect_list failed_check_suspects(struct arena *arena, struct target_memory memory,
                                          const struct record *record, const struct span *span,
                                          const struct check_clues *clues);

// A span with the readings of just those checks, or else `span` itself.
const struct span *failed_check_narrow(struct arena *arena, const struct record *record,
                                       const struct span *span, struct suspect_list suspects);
