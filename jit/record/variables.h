// The arguments and locals of a record: their names, types, scopes and places.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum value_kind {
    VALUE_UNKNOWN, // also void
    VALUE_BOOLEAN,
    VALUE_CHARACTER,
    VALUE_SIGNED,
    VALUE_UNSIGNED,
    VALUE_FLOAT,
    VALUE_STRUCT, // or an enum: a signature does not tell them apart
    VALUE_CLASS,
    VALUE_ARRAY,
    VALUE_POINTER,
    VALUE_BY_REFERENCE,
};

enum {
    TYPE_DEPTH_LIMIT = 64, // of types within types
    RANK_LIMIT = 32,
    BOUND_SIZE = 4, // of an array's length or lower bound
    BLOCK_DEPTH_LIMIT = 128,
};

// A struct or a class is known here by its name alone. Its fields come from the type log.
struct value_type {
    enum value_kind kind;
    uint8_t size;                     // of a primitive
    uint8_t rank;                     // of an array with bounds; zero for a plain one
    const char *name;                 // "System.Collections.Generic.List<int>[]"
    const struct value_type *element; // of an array, a pointer or a reference
};

static inline bool value_kind_has_element(enum value_kind kind)
{
    return kind >= VALUE_ARRAY;
}

// Offsets in an array object.
struct array_layout {
    uint8_t length; // of all dimensions together
    uint8_t items;
    // If zero, an array with bounds has its lengths and then its lower bounds before its items.
    // Otherwise a pointer here leads to pairs of a length and a lower bound.
    uint8_t bounds_pointer;
};

// From the start of an array's bounds to a dimension's length, or to its lower bound.
static inline uint32_t array_bound_offset(const struct array_layout *layout, uint32_t rank,
                                          uint32_t dimension, bool is_lower)
{
    return BOUND_SIZE *
           (layout->bounds_pointer ? 2 * dimension + is_lower : is_lower * rank + dimension);
}

enum {
    DWARF_XMM0 = 17,
    XMM_REGISTER_COUNT = 16,
    HOP_LIMIT = 4,
};

// Where a variable is while the code from `start` to `end` is about to run.
struct location {
    uint32_t start;
    uint32_t end;
    uint8_t dwarf_register;
    bool is_in_memory; // at the register plus `offset`
    int32_t offset;
    // At each hop, what has been reached is an address, and the way goes on that far past it.
    uint32_t hops[HOP_LIMIT];
    uint8_t hop_count;
};

// A lexical scope of the root method. Block 0 is the whole method; the others are sorted by
// `il_start`, and a parent precedes its children.
struct block {
    uint32_t parent;
    uint32_t il_start;
    uint32_t il_end;
};

// For a runtime that does not say when a handler starts and ends, a variable of this name covers
// the handlers' code, innermost first, and is left out of the DWARF. The exception is in the frame
// or in rax. A location with a hop leads to the return address of a finally block, which runs for
// an exception if that is outside the method. There, or in another register, it is unknown.
#define CURRENT_EXCEPTION_NAME "$exception"

struct variable {
    const char *name;
    const struct value_type *type;
    uint32_t node;
    uint32_t block; // zero unless `node` is the root
    bool is_argument;
    const struct location *locations; // none if it is optimized out everywhere
    uint32_t location_count;
};

// A zeroed one has none.
struct variables {
    const struct variable *items;
    uint32_t count;
    const struct block *blocks;
    uint32_t block_count; // at least 1 if there are variables
    struct array_layout arrays;
};

// The innermost block around an offset in the root's IL, or zero.
uint32_t variables_block_at(const struct variables *variables, uint32_t il_offset);

// Whether every index, offset and enumeration is in range, for a record with these counts.
bool variables_are_in_range(const struct variables *variables, uint32_t node_count,
                            uint32_t code_size);
