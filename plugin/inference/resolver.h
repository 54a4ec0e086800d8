// The assemblies of a debugged process, read from their files on first use, and the methods that
// their tokens name. Call these under `arena_guard` of the resolver's arena.
#pragma once

#include "jit/base/map.h"
#include "jit/metadata/assembly.h"

struct known_assembly {
    const struct module *module;
    struct assembly assembly; // empty if the file is gone, or is another build
    struct bytes file;
    bool is_opened;
    struct map methods;    // by token
    struct map types;      // by a hash of the name
    struct map ancestries; // by token
    struct map lineages;   // by token
    struct inlining_table *inlining;
    struct map pointer_sites; // by a hash of the name of the method that they point to
    bool has_pointer_sites;
    struct map static_values;    // by token
    struct map next_lines;       // by a hash of a file and a line
    struct known_assembly *next; // among the resolver's `others`
};

struct known_method {
    struct method method;
    struct known_assembly *home; // NULL if only the name is known
    struct il_body body;
    struct sequence_points points;
    uint32_t parameter_count;
    bool is_final;
    bool is_generic; // itself, or by its type
    bool is_of_value_type;
    bool is_intrinsic;
    bool starts_state_machine; // which has the body of this async method or iterator
    bool is_placeholder;       // its IL only throws, and the compiler puts other code in its place
    bool is_non_versionable;   // may be inlined into any precompiled code, and is not listed then
};

struct known_type {
    struct known_assembly *home;
    uint32_t token;
};

struct resolver {
    struct arena *arena;
    struct known_assembly *assemblies;
    uint32_t count;
    struct known_assembly *others; // that no record names, and were asked for later
    bool is_searched_for_reflection;
    bool may_reflect_on_fields;
};

// Copies `modules`, which maps ids to a `struct module` each.
void resolver_init(struct resolver *resolver, struct arena *arena, const struct map *modules);
void resolver_deinit(struct resolver *resolver);

// NULL unless the module's file is there, and is the very build that the process loaded.
struct known_assembly *resolver_assembly(struct resolver *resolver, const struct module *module);

// The definition behind a MethodDef, MemberRef or MethodSpec; NULL for any other token.
const struct known_method *resolver_method(struct resolver *resolver,
                                           struct known_assembly *assembly, uint32_t token);

// NULL unless its assembly's file has the IL that the method was compiled from.
const struct known_method *resolver_definition(struct resolver *resolver,
                                               const struct method *method);

// The definition behind a TypeDef, TypeRef or TypeSpec. It has no home if it cannot be found.
struct known_type resolver_type(struct resolver *resolver, struct known_assembly *assembly,
                                uint32_t token);

// For a TypeDef. False for an enum.
bool resolver_is_value_type(const struct metadata *metadata, uint32_t type);

// Writes the next type of a signature alike for any two assemblies: a class's type parameters as
// "!0", and a method's as "!!0".
void resolver_write_type(struct writer *text, const struct metadata *metadata,
                         struct reader *reader);

// Needs no guard. The first line from `position` on that any of the assembly's methods has code
// for, or zero.
uint32_t resolver_next_line(struct known_assembly *assembly, struct source_position position);
