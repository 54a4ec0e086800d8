// All that is known of one body of machine code, the same for every runtime. An adapter fills a
// record, the agent stores it, and the plugin decodes it again. A record owns none of its memory.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "jit/record/method.h"
#include "jit/record/variables.h"

#define NO_NODE UINT32_MAX
#define NO_IL_OFFSET UINT32_MAX

enum tier {
    TIER_UNOPTIMIZED,  // optimization is off for this method, for good
    TIER_QUICK,        // the first tier
    TIER_INSTRUMENTED, // the first tier, collecting a profile
    TIER_OPTIMIZED,    // also the last tier
    TIER_OPTIMIZED_INSTRUMENTED,
    TIER_OSR, // entered in mid-loop; its frame takes in that of the first-tier code
    TIER_PRECOMPILED,
    TIER_STUB, // has no IL
};

// A place in the IL of one node of the inline tree.
struct place {
    uint32_t node;
    uint32_t il_offset; // NO_IL_OFFSET when unknown
    struct source_position position;
};

// One copy of a method in the code. Node 0 is the root, and a parent precedes its children.
struct inline_node {
    const struct method *method;
    struct place call_site;         // in the parent; the root's node is NO_NODE
    struct source_position opening; // the method's first line
};

enum dispatch {
    DISPATCH_NONE,     // not a call
    DISPATCH_DIRECT,   // runs `callee` itself
    DISPATCH_VIRTUAL,  // runs `callee` or an override of it
    DISPATCH_INDIRECT, // through a delegate or a pointer: may run anything
    DISPATCH_HELPER,   // into the runtime, for an allocation, a cast, a throw ...
};

enum {
    PASSED_ARGUMENT_COUNT = 3,
};

// One account of where some machine code came from.
struct reading {
    struct place place;
    enum dispatch dispatch;
    const struct method *callee; // for an indirect call, the delegate's Invoke or NULL
    bool is_division;            // of a fault: the trap is a division's, not a memory access's
    bool has_exact_offset; // it stands for this very IL instruction, and for no other on its line
    // For a call's first arguments, `this` included: which of the root's own first arguments each
    // is, counting from 1; zero when it is none or unknown.
    uint8_t passed[PASSED_ARGUMENT_COUNT];
};

enum span_kind {
    SPAN_PLAIN,
    SPAN_PROLOGUE,
    SPAN_CALL,      // one instruction
    SPAN_TAIL_JUMP, // one instruction, which leaves for another method
    SPAN_FAULT,     // one instruction that the hardware may turn into an exception, or a check
};

// Machine code from `offset` to the next span. One reading is exact. Several are ambiguous, and
// exactly one of them is true each time the code runs.
struct span {
    uint32_t offset;
    enum span_kind kind;
    bool starts_statement; // where a breakpoint on `shown`'s line belongs
    bool is_approximate;   // the readings are guesses that may all be wrong, so never exact
    struct place shown;    // what the readings share, and so what the DWARF says
    const struct reading *readings;
    uint32_t reading_count; // at least 1
    bool is_irregular;      // it starts a line whose breakpoint may belong elsewhere, or at several
};

enum outcome {
    OUTCOME_INLINED,
    OUTCOME_REFUSED,
    OUTCOME_TAIL_CALLED,
    OUTCOME_TAIL_CALL_REFUSED,
    OUTCOME_TAIL_LOOP, // a recursive tail call became a jump to the method's start
};

struct decision {
    struct place site;           // NO_NODE when even the caller is unknown
    const struct method *callee; // NULL for an indirect call
    enum outcome outcome;
    uint32_t inlined_node;  // the copy that it made, or NO_NODE
    const char *reason;     // in the JIT's own words; may be ""
    bool reason_is_derived; // the JIT gave none, and this one follows from metadata and IL
};

// The call-frame instructions of DWARF 4, section 6.4.2. Registers have DWARF's numbers.
enum frame_operation {
    FRAME_DEFINE_CFA,       // CFA = `dwarf_register` + `value`
    FRAME_SAVE_REGISTER,    // the caller's `dwarf_register` is at CFA + `value`
    FRAME_RESTORE_REGISTER, // `dwarf_register` holds the caller's value again
    FRAME_REMEMBER_STATE,   // pushes all rules, the CFA's included
    FRAME_RESTORE_STATE,
};

// Takes effect at the instruction at `offset`, which counts from the record's `code_start`.
struct frame_rule {
    uint32_t offset;
    enum frame_operation operation;
    uint8_t dwarf_register;
    int32_t value;
};

// Code with a frame of its own: first the method's body, then each funclet (a catch, finally or
// filter block). Its rules start from the state just after a call: CFA = rsp + 8.
struct code_region {
    uint32_t offset;
    uint32_t size;
    uint32_t prologue_size;
    bool is_filter;                 // runs on top of the frames that threw, which are still alive
    const struct frame_rule *rules; // by offset
    uint32_t rule_count;
};

// Some code takes the address of a method, as for a delegate.
struct taken_address {
    const struct method *method;
    const struct method *delegate_constructor; // that the address goes to; NULL for any other use
};

struct record {
    uint64_t code_start;
    uint32_t code_size;
    enum tier tier;
    bool may_hide_inlinees; // its compilation was not seen: only the root is listed, and no calls
    bool is_collectible;    // the runtime may free this code
    const struct inline_node *nodes;
    uint32_t node_count;      // at least 1
    const struct span *spans; // by offset, from offset 0
    uint32_t span_count;      // zero when nothing is known beyond the name
    const struct decision *decisions;
    uint32_t decision_count;
    const struct code_region *regions; // by offset
    uint32_t region_count;
    const struct taken_address *pointed_to;
    uint32_t pointed_to_count;
    struct variables variables;
};

// The span that holds the byte at `offset`, or NULL. For a caller's frame, ask for the byte before
// the return address.
const struct span *record_span_at(const struct record *record, uint32_t offset);

// As commands and their JSON spell it.
const char *tier_name(enum tier tier);

// The offset that each call passes once: if it can be, after the prologue and any helper that
// it may call.
uint32_t record_entry_offset(const struct record *record);

// The catch, finally or filter block that holds `offset`, or NULL.
const struct code_region *record_funclet_at(const struct record *record, uint32_t offset);
