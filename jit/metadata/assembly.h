// An assembly's image, tables and symbols together, and its methods as a record describes them.
#pragma once

#include "jit/metadata/il.h"
#include "jit/metadata/mdb.h"
#include "jit/metadata/names.h"
#include "jit/metadata/pdb.h"

struct assembly {
    struct pe_image image;
    struct metadata metadata;
    struct pdb pdb; // empty until `assembly_describe`
    struct mdb mdb; // likewise, and only without a PDB
};

// Borrows `bytes`. Reads headers only, and allocates nothing.
struct error *assembly_open(struct assembly *assembly, struct bytes bytes, enum pe_layout layout);
void assembly_deinit(struct assembly *assembly);

// Loads the symbols that suit `module->path`, and sets the module's `name`, `mvid` and `symbols`.
struct error *assembly_describe(struct assembly *assembly, struct module *module);

// Sets all of a method but its `id` and `module`. The strings go in `arena`.
struct error *assembly_describe_method(const struct assembly *assembly, uint32_t token,
                                       struct instantiation instantiation, struct arena *arena,
                                       struct method *method);

// From whichever symbols the assembly has; see `pdb_sequence_points`.
struct error *assembly_sequence_points(const struct assembly *assembly, uint32_t token,
                                       struct arena *arena, struct sequence_points *points);

// A method with no IL has an empty body.
struct error *assembly_method_body(const struct assembly *assembly, uint32_t token,
                                   struct il_body *body);

// The signature of the operand of call, callvirt, newobj or calli.
struct bytes assembly_call_signature(const struct assembly *assembly, uint32_t token);

// The `enum method_flag` bits of a MethodDef's Flags and ImplFlags.
uint32_t method_flags_from_metadata(const char *name, uint32_t flags, uint32_t impl_flags);
