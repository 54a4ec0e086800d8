// Gives GDB the code that its JIT interface has not: the unfinished chunks of a live process, and
// every chunk of a core in which GDB cannot find the list. No method is ever loaded twice.
#pragma once

#include "plugin/target/target.h"

// The addresses of the objects that GDB has read by itself: its objfiles named "<in-memory@0x...".
struct held_objects {
    const uint64_t *addresses;
    size_t count;
};

// Call these two after `target_refresh`, each until it gives an id of zero: both at a stop, in this
// order, and only the first when GDB announces an in-memory objfile.

// The id of an object that GDB must now drop, with `remove-symbol-file`.
uint64_t symbols_next_stale(struct target *target, struct held_objects held);

// An ELF object for `add-symbol-file FILE`, made from checked records and read back with libdwarf.
// Its bytes live until the next call. After an error, the next call goes on to the next object.
struct error *symbols_next_missing(struct target *target, uint64_t *id, struct bytes *object);

// In place of all that, for a program that will not run again under this GDB: an object of just the
// code that `words` point into, less what earlier calls gave. Empty when that leaves nothing.
struct error *symbols_for_stack(struct target *target, struct bytes words, struct bytes *object);
