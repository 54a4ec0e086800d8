// The precompiled code in a ReadyToRun image (dotnet/runtime, readytorun-format.md). A function is
// an index into the image's table of RUNTIME_FUNCTIONs.
#pragma once

#include "jit/base/arena.h"
#include "jit/metadata/pe.h"

#define NO_FUNCTION UINT32_MAX

enum ready_section {
    READY_IMPORTS = 101,
    READY_FUNCTIONS = 102,
    READY_METHOD_ENTRIES = 103,
    READY_EXCEPTION_INFO = 104,
    READY_DEBUG_INFO = 105,
    READY_INSTANCE_ENTRIES = 109,
    READY_INLINING = 119,
};

// Empty when there is none, as in an image of IL alone.
struct bytes ready_section(const struct pe_image *image, enum ready_section section);

// A method as an import or an entry of READY_INSTANCE_ENTRIES names it.
struct ready_method {
    uint32_t token;        // a MethodDef or a MemberRef; zero if the signature gives a slot
    uint32_t module_index; // of the token's module, when `has_module`
    bool has_module;
    bool is_constrained;  // to a type, whose override the runtime looks up
    uint64_t fingerprint; // tells the instances of a method apart
};

enum {
    FOREIGN_TYPE = 0xff,
};

// A fingerprint takes in, from zero: the generic arguments of the method's type, its token, and its
// own generic arguments. A type is its element type if it has one, else its TypeDef, or
// FOREIGN_TYPE if that is in another module; its own arguments follow it.
uint64_t fingerprint_add(uint64_t fingerprint, uint32_t part);

struct ready_method ready_read_method(struct reader *signature);

// Reads an entry point, as it follows the signature in READY_INSTANCE_ENTRIES.
uint32_t ready_read_entry(struct reader *entry);

// The function that starts a method with no generic parameters, or NO_FUNCTION.
uint32_t ready_method_function(const struct pe_image *image, uint32_t token);

// The function that starts at `rva`, or NO_FUNCTION.
uint32_t ready_function_at(const struct pe_image *image, uint32_t rva);

// Its offsets count from the start of the method's code.
struct ready_clause {
    uint32_t flags;
    uint32_t try_start;
    uint32_t try_end;
    uint32_t handler_start;
    uint32_t handler_end;
    uint32_t type_or_filter;
};

// The `struct ready_clause`s of the method that starts at `rva`.
struct bytes ready_clauses(const struct pe_image *image, uint32_t rva);

// "The code from `offset` on is for the statement at `il_offset`." Code that was inlined counts as
// the statement that calls it.
struct statement_mark {
    uint32_t offset;
    uint32_t il_offset; // NO_IL_OFFSET in a prologue, an epilogue, or code of no statement
};

struct statement_map {
    const struct statement_mark *marks; // by offset
    uint32_t count;
};

// Empty if the image has none for the method that `function` starts.
struct error *ready_statements(const struct pe_image *image, uint32_t function, struct arena *arena,
                               struct statement_map *map);
