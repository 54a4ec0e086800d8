// Mono's own symbol files: `mcs -debug` writes app.exe.mdb beside app.exe.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/writer.h"
#include "jit/record/method.h"

// A zeroed `struct mdb` is empty, and has no lines.
struct mdb {
    struct writer content;
    struct bytes methods;
    const char **files;
    uint32_t file_count;
    int32_t line_base;
    uint32_t line_range;
    uint32_t opcode_base;
    struct arena arena;
};

// Loads the file beside `assembly_path`, if it belongs to the module with this `mvid`. `state` says
// whether there is one, and why not; the only error is a lack of memory.
struct error *mdb_find(struct mdb *mdb, const char *assembly_path, const uint8_t mvid[16],
                       enum symbols_state *state);

// As `mdb_find`, once `mdb->content` holds the file.
struct error *mdb_open(struct mdb *mdb, const uint8_t mvid[16], enum symbols_state *state);

void mdb_deinit(struct mdb *mdb);

// As `pdb_sequence_points`.
struct error *mdb_sequence_points(const struct mdb *mdb, uint32_t method_token, struct arena *arena,
                                  struct sequence_points *points);

// At the entry that leads to a method's locals, in all of the file; empty if there is none.
struct reader mdb_method_entry(const struct mdb *mdb, uint32_t method_token);
