// All that the library and the debugger share; docs/store.md describes it. A change to this file
// needs a new STORE_VERSION, and so may one to the encoding of records.
#pragma once

#include <stdint.h>

#define STORE_MAGIC "\177jitlens"
// A pointer in the library to the header. The header also starts a mapping of its own, which is how
// it is found in a core that lacks the library's globals.
#define STORE_SYMBOL "jitlens_store"

enum {
    STORE_VERSION = 1,
    STORE_MAGIC_SIZE = 8,
    STORE_NAME_SIZE = 32,
    STORE_LINE_SIZE = 256,
    STORE_NOTE_LIMIT = 32,
    STORE_PATTERNS_SIZE = 32 * 1024,
};

// Written once. Its first three fields are the same in every version.
struct store_identity {
    char magic[STORE_MAGIC_SIZE];
    uint64_t address; // its own, which tells the header from a copy
    uint32_t version;
    uint32_t checksum; // of the two names
    char runtime[STORE_NAME_SIZE];
    char runtime_version[STORE_NAME_SIZE];
};

uint32_t store_identity_checksum(const struct store_identity *identity);

struct store_counts {
    uint64_t published; // records, the withdrawn ones included
    uint64_t withdrawn;
    uint64_t lost;
    uint64_t memory; // bytes in the header and the chunks
};

// Written by the debugger while the process is stopped. GDB hears at once of a record that matches.
struct store_control {
    uint32_t patterns_size;
    char patterns[STORE_PATTERNS_SIZE];
};

// The ways of the runtime that a debugger must allow for. All zero until the runtime is ready.
struct store_runtime {
    uint64_t own_signals;          // signal N is bit N - 1
    uint64_t segmentation_handler; // they turn SIGSEGV and SIGFPE in managed code into exceptions
    uint64_t arithmetic_handler;
    uint64_t first_thrower; // a list of `store_thrower`
};

// One for each living thread that has thrown.
struct store_thrower {
    uint64_t next;
    uint64_t reference; // the address of a pointer to its current exception, or zero
    uint32_t thread;    // the kernel's id; zero in a free entry
    uint32_t is_caught; // a catch block is running
};

struct store_header {
    struct store_identity identity;
    uint64_t first_chunk; // the newest; the same list as that of GDB's JIT interface
    uint64_t type_log;    // a `struct type_log_header`, or zero
    struct store_counts counts;
    struct store_runtime runtime;
    uint32_t note_count;     // may exceed the limit: later notes are only counted
    uint32_t is_catching_up; // after a late attach, until the code that existed is recorded
    char first_loss[STORE_LINE_SIZE];
    char notes[STORE_NOTE_LIMIT][STORE_LINE_SIZE];
    struct store_control control;
};

// An ELF object of many records. The first four fields are GDB's `jit_code_entry`.
struct store_chunk {
    uint64_t next;
    uint64_t previous;
    uint64_t object;
    uint64_t object_size;
    uint64_t serial;      // grows from chunk to chunk, and stays when a chunk moves
    uint32_t withdrawals; // changes whenever one of its records is withdrawn
    uint32_t is_sealed;   // no record will be added
    uint32_t reserved;
    uint32_t debugger_holds; // whether an attached GDB has read this entry; either side may set it
};
