// Bytes to records. The bytes are untrusted, and are borrowed by all that is made from them.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/reader.h"
#include "jit/record/record.h"

// What is known of a record without decoding it.
struct code {
    uint64_t start;
    uint32_t size;
    enum tier tier;
    const struct method *root;
    uint32_t inlinee_count;
    uint32_t decision_count;
    bool has_call_links; // it makes a tail call, or takes the address of a method
    bool may_hide_inlinees;
    bool is_withdrawn;
    uint64_t arrival; // set by the debugger: larger for code that it has read later
    const struct catalog *catalog;
    struct bytes named; // ULEB128s: one more than the index of each method that the record names
    struct bytes body;
};

// The contents of one encoder's entries.
struct catalog {
    struct bytes strings;
    ARRAY(const struct module *) modules;
    ARRAY(const struct method *) methods;
    ARRAY(struct code) codes;
};

// Adds `entries` to a zeroed catalog, or to one of the entries before them; `strings` are those of
// all. After an error, the catalog ends before the damaged entry.
struct error *catalog_read(struct arena *arena, struct bytes entries, struct bytes strings,
                           struct catalog *catalog);

// The result has passed `record_check`.
struct error *code_decode(const struct code *code, struct arena *arena, struct record *record);
