// Follows Mono's importer through its attempts to inline. It imports a candidate as it does the
// root, and then keeps or drops the result.
#pragma once

#include "jit/base/arena.h"
#include "jit/mono/layout.h"

enum attempt_state {
    ATTEMPT_OFFERED, // passed the first checks; the importer may never start on it
    ATTEMPT_ABANDONED,
    ATTEMPT_INLINED,
};

struct attempt {
    MonoMethod *method;
    enum attempt_state state;
    uint32_t parent;    // an earlier attempt
    uint32_t il_offset; // of the call, in the parent
    struct bytes il;
    const char *reason;   // Mono's own, if it gave one for giving up
    bool was_read_to_end; // so if it was abandoned, that was for its cost
    const struct list_link *parent_link;
    // What the importer allocated from the pool between these two belongs to this attempt.
    const uint8_t *pool_at_start;
    const uint8_t *pool_at_end;
};

// In the order of their starts. The first stands for the root, and counts as inlined.
struct attempts {
    ARRAY(struct attempt) all;
    uint32_t open;
    uint32_t undecided; // has just ended, and Mono has yet to show its verdict; or zero
    uint32_t inlined_before;
};

// These two return false when there is no memory.
bool attempts_init(struct attempts *attempts, struct arena *arena, const struct compile *compile);
bool attempts_offer(struct attempts *attempts, struct arena *arena, const struct compile *compile,
                    MonoMethod *candidate);

// The importer gives up on the method that it is reading.
void attempts_explain(struct attempts *attempts, const struct compile *compile, const char *reason);

// The importer leaves the first method of `dont_inline`, which may be the root.
void attempts_leave(struct attempts *attempts, const struct compile *compile);
