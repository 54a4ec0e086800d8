// The list of objects that GDB's JIT interface reads. GDB reads all of it on attach and from a
// core, and otherwise only the entries that are announced to it. The caller holds the agent's lock.
#pragma once

#include "jit/agent/store.h"
#include "jit/symfile/object.h"

struct listing {
    struct store_chunk entry;
    struct object object; // its sections follow
};

// Puts a copy of `contents` in the list, in the place of `*listing` if there is one, whose
// withdrawals it keeps. A sealed listing has no room to grow. It is announced, but while
// breakpoints are waiting that is left to `listing_announce_sealed`, at their next match.
struct error *listing_place(struct store_header *store, struct listing **listing,
                            const struct contents *contents, bool is_sealed);

// Adds what is new in `contents`, moving the listing if it must.
struct error *listing_extend(struct store_header *store, struct listing **listing,
                             const struct contents *contents);

void listing_remove(struct store_header *store, struct listing *listing);

// Whether a GDB is attached that has read the listing.
bool listing_is_held(const struct listing *listing);

// Make GDB read the listing, which must grow no more, and forget it.
void listing_announce(struct listing *listing);
void listing_retract(struct listing *listing);
void listing_announce_sealed(const struct store_header *store);
