// The debugger's view of the store in a process or a core. Everything read is untrusted: strings
// come without control characters, and every index in a record is in range. Whatever these
// functions return lives until a `target_refresh` changes `target_status.generation`.
#pragma once

#include "jit/agent/store.h"
#include "jit/record/decode.h"

// Each returns false unless it transferred every byte. `write` is NULL for a core.
struct target_memory {
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    bool (*write)(void *context, uint64_t address, const void *buffer, size_t size);
    void *context;
};

struct target;

// Whether a store of any version starts at `address`. Try the value of STORE_SYMBOL, then the start
// of each mapping.
bool target_is_store(struct target_memory memory, uint64_t address);

// Fails for a damaged header or an unknown version. Reads no records yet.
struct error *target_create(struct target_memory memory, uint64_t address, struct target **target);
void target_destroy(struct target *target);

// Reads what changed since the last call. Damage is not an error: see `target_status.damage`.
struct error *target_refresh(struct target *target);

// Whether the next refresh will find that records were withdrawn. For a process that runs on.
bool target_has_lost_code(const struct target *target);

struct target_status {
    const char *runtime;
    const char *runtime_version;
    struct store_runtime ways;
    struct store_counts counts; // as the library kept them
    const char *first_loss;     // the cause, or NULL
    const char *notes[STORE_NOTE_LIMIT];
    uint32_t note_count;
    uint64_t generation;
    uint64_t epoch; // while this stays, code is only added, and records and methods live on
    uint32_t chunk_count;
    uint64_t record_count; // readable and not withdrawn
    uint64_t decision_count;
    const char *damage; // one line on what could not be read, or NULL
};

const struct target_status *target_status(const struct target *target);

struct code_list {
    const struct code *const *items; // oldest first
    uint32_t count;
};

// Compare methods by `id`: one method may be at several addresses.
struct method_list {
    const struct method *const *items;
    uint32_t count;
};

struct module_list {
    const struct module *const *items;
    uint32_t count;
};

const struct code *target_code_at(struct target *target, uint64_t address);
struct error *target_codes(struct target *target, struct code_list *codes);

// Every method that is a root, an inlinee or a callee, once each: the index for look-up by name.
struct error *target_methods(struct target *target, struct method_list *methods);

// The modules of those methods, once each.
struct error *target_modules(struct target *target, struct module_list *modules);

// The code whose record names one of `methods` as its root, an inlinee or a callee.
struct error *target_codes_naming(struct target *target, struct method_list methods,
                                  struct arena *arena, struct code_list *codes);

// Decoded once and kept; NULL when there is no such code, or it cannot be decoded. For a pass over
// many records, use `code_decode` with an arena of your own.
const struct record *target_record(struct target *target, const struct code *code);
const struct record *target_record_at(struct target *target, uint64_t address);

// Replaces the patterns of `struct store_control`.
struct error *target_set_patterns(struct target *target, struct bytes patterns);
