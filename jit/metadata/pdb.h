// Portable PDBs: finding the one that belongs to an assembly, and reading its source lines.
#pragma once

#include "jit/base/arena.h"
#include "jit/metadata/pe.h"
#include "jit/metadata/tables.h"
#include "jit/record/method.h"

// A zeroed `struct pdb` is empty, and has no lines.
struct pdb {
    struct metadata metadata; // also holds the tables of local scopes and variables
    void *content;
    const char **documents; // each name is decoded on first use
};

// Loads the PDB that is embedded in `image`, or else lies beside `assembly_path` (which may be "").
// `state` says whether there is one, and why not; the only error is a lack of memory.
struct error *pdb_find(struct pdb *pdb, const struct pe_image *image, const char *assembly_path,
                       enum symbols_state *state);

// As `pdb_find`, for a PDB that is in memory. Takes `content`, which is from `memory_allocate`.
struct error *pdb_adopt(struct pdb *pdb, const struct pe_image *image, void *content, size_t size,
                        enum symbols_state *state);

void pdb_deinit(struct pdb *pdb);

// Safe on several threads at once. The points go in `arena`, and their file names belong to the
// PDB: one pointer a file. A method that the PDB does not describe has none.
struct error *pdb_sequence_points(const struct pdb *pdb, uint32_t method_token, struct arena *arena,
                                  struct sequence_points *points);
