// What an adapter learned while the JIT compiled one method. Attribution turns it into spans.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/reader.h"
#include "jit/record/record.h"

enum fact_kind {
    FACT_CALL,           // call, callvirt, newobj or calli
    FACT_INSTANCE_FIELD, // ldfld, ldflda or stfld
    FACT_STATIC_FIELD,
    FACT_TYPE, // an allocation, a cast, a box ...
};

// What the token of one IL instruction means.
struct token_fact {
    uint32_t il_offset;
    enum fact_kind kind;
    uint64_t type_handle;     // of the type that it names or allocates; zero when unknown
    bool is_plain_value_type; // that type, and it is no Nullable
    uint32_t field_offset;    // from the reference or pointer
    uint64_t static_address;  // of a static field; zero when unknown

    const struct method *callee; // NULL for calli
    enum dispatch dispatch;
    uint16_t argument_count;  // taken from the IL stack, `this` included
    uint16_t register_prefix; // so many leading arguments travel in rdi, rsi ... in order
    bool returns_value;
    bool may_be_expanded;       // an intrinsic, which the JIT may replace with instructions
    bool target_is_looked_up;   // a direct call whose address shared generic code finds at run time
    bool was_candidate;         // for inlining, whatever came of it
    bool never_returns;         // as far as the JIT knew
    bool became_loop;           // a recursive tail call that now jumps to the root's start
    int32_t table_displacement; // of a virtual or delegate call's `call [reg + N]`; else negative
    uint64_t dispatch_cell;     // what an interface call passes in r11; else zero
    const struct method *const *devirtualized; // what the JIT found or guessed the callee to be
    uint32_t devirtualized_count;
};

// Whether the call names `method`, or the JIT devirtualized it to `method`.
bool fact_may_call(const struct token_fact *fact, const struct method *method);

struct protected_block {
    uint32_t try_offset;
    uint32_t try_size;
    uint32_t handler_offset;
    uint32_t handler_size;
    uint32_t filter_offset; // zero without a filter
    bool is_finally;
    bool takes_exception; // a catch block or a filter
};

// The IL of one inline node.
struct node_evidence {
    struct bytes il;
    struct sequence_points points;
    // By IL offset. A call or field access with no fact is one that the JIT never read.
    const struct token_fact *facts;
    uint32_t fact_count;
    bool call_site_is_uncertain;          // the node's call site is the likeliest of several
    const struct protected_block *blocks; // innermost first
    uint32_t block_count;
};

// A map's key for an IL offset or a line of a node. Keys sort by node, and none is zero.
static inline uint64_t node_key(uint32_t node, uint32_t number)
{
    return (uint64_t)(node + 1) << 32 | number;
}

static inline uint32_t node_of_key(uint64_t key)
{
    return (uint32_t)(key >> 32) - 1;
}

// The fact about the instruction at `il_offset`, or NULL.
const struct token_fact *node_fact_at(const struct node_evidence *node, uint32_t il_offset);

// "The code from `offset` on is for the IL at `il_offset` in `node`."
struct code_mark {
    uint32_t offset;
    uint32_t node;
    uint32_t il_offset;
};

enum helper_kind {
    HELPER_ORDINARY,
    HELPER_CAST,          // throws if its object is of another type
    HELPER_THROW,         // throws the exception that it is given, or the current one again
    HELPER_FAILED_BOUNDS, // these two throw for a check that failed
    HELPER_FAILED_ARITHMETIC,
    HELPER_TAIL_DISPATCHER, // makes a `tail.` call that cannot be a jump
};

struct call_target {
    const struct method *method; // NULL for one of the runtime's helpers
    enum helper_kind helper;
};

struct evidence {
    struct bytes code;
    const struct node_evidence *nodes; // one for each node of the record
    const struct code_mark *marks;     // by offset
    uint32_t mark_count;
    // Every IL instruction's code has its own mark, and marks at one offset are alternatives.
    // Otherwise marks name statements, and the JIT has moved code across them.
    bool marks_are_exact;
    uint32_t throw_stubs_offset; // with exact marks: the code from here on only throws
    uint32_t arguments_placed;   // the prologue moves them about until this offset; zero if unknown
    uint16_t root_register_prefix; // as `register_prefix`, for the root's own arguments

    // What a call of `address`, or through a cell at `address`, runs. `is_code` says that it is
    // surely the former. Not needed when marks are exact.
    struct call_target (*target_at)(void *context, uint64_t address, bool is_code);
    void *context;
};

// Sets the spans of a record whose code range, tier, nodes and regions are set. Call it under
// `arena_guard`.
void attribute_code(struct arena *arena, const struct evidence *evidence, struct record *record);
