// Methods and modules as their authors know them, whatever became of them in a JIT.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum symbols_state {
    SYMBOLS_MISSING,
    SYMBOLS_LOADED,
    SYMBOLS_MISMATCHED,  // they belong to another build of the assembly
    SYMBOLS_UNSUPPORTED, // such as a Windows-format PDB
    SYMBOLS_DAMAGED,     // or unreadable
};

struct module {
    uint64_t id;      // unique in the process, never zero and never reused
    const char *name; // of the assembly
    const char *path; // "" when it has no file
    uint8_t mvid[16]; // tells whether a file is this very build
    uint64_t base;    // where its image is mapped if that holds precompiled code, or else zero
    enum symbols_state symbols;
    bool is_framework; // ships with the runtime, so is not the user's own code
};

enum method_flag {
    METHOD_NO_INLINING = 1 << 0,         // by its attribute
    METHOD_AGGRESSIVE_INLINING = 1 << 1, // by its attribute
    METHOD_VIRTUAL = 1 << 2,
    METHOD_DYNAMIC = 1 << 3,         // emitted at run time, with no metadata
    METHOD_STUB = 1 << 4,            // the runtime's own glue, such as an IL stub or a trampoline
    METHOD_NATIVE = 1 << 5,          // a P/Invoke, or implemented inside the runtime
    METHOD_DELEGATE_INVOKE = 1 << 6, // the Invoke method of a delegate type
    METHOD_STATIC = 1 << 7,
};

// Strings are UTF-8 and never NULL.
struct method {
    uint64_t id;                 // of this instantiation: unique, never zero and never reused
    const struct module *module; // NULL when it has none
    uint32_t token;              // its MethodDef, or zero; with the module, names the definition
    uint32_t il_size;
    uint32_t flags;         // enum method_flag
    const char *name;       // as in metadata: "<Sum>b__0", "get_Zip", ".ctor"
    const char *type;       // as in metadata, joined by dots: "Shop.Feed.<>c", "Shop.Box`1"
    const char *display;    // as C# programmers write it: "Shop.Box<int>.Add"; GDB's name for it
    const char *parameters; // "(int, string)": tells overloads apart
};

struct source_position {
    const char *file; // NULL when unknown
    uint32_t line;    // zero when unknown
};

// Applies from `il_offset` to the next point. Hidden points have a line of zero.
struct sequence_point {
    uint32_t il_offset;
    uint32_t column; // where its text starts; zero when unknown
    struct source_position position;
};

struct sequence_points {
    const struct sequence_point *items; // by IL offset
    uint32_t count;
};

// The position of the last visible point at or before `il_offset`, else of the first visible one.
struct source_position sequence_points_find(struct sequence_points points, uint32_t il_offset);

// Whether the compiler made the IL at `il_offset` up, as for an async method's bookkeeping.
bool sequence_points_hide(struct sequence_points points, uint32_t il_offset);

// The same in two steps, for a walk that can guess how many points are at or before an offset.
uint32_t sequence_points_passed(struct sequence_points points, uint32_t il_offset);
struct source_position sequence_points_position(struct sequence_points points, uint32_t passed);
bool sequence_points_are_hidden(struct sequence_points points, uint32_t passed);

// Whether both are instantiations of one definition. Shared generic code runs under another id
// than the one that its callers name.
bool method_same_definition(const struct method *first, const struct method *second);

// Never zero, and equal for two methods just when `method_same_definition` holds.
uint64_t method_definition_key(const struct method *method);

// Whether it is one of the methods by which the framework's lists and spans throw. With no
// arguments to set up, all calls of one become a single block.
bool method_only_reports_failure(const struct method *method);

// A zeroed heap block of `size` bytes that begins with a copy of `method`, whose strings follow in
// the same block. NULL when there is no memory.
void *method_clone(const struct method *method, size_t size);
