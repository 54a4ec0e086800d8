// What the JIT asked and reported while it compiled one method, sorted by whose IL it was reading.
// Handles are not yet names: those are looked up once the JIT has returned.
#pragma once

#include "jit/attribution/evidence.h"
#include "jit/base/map.h"
#include "jit/coreclr/jit_interface.h"

#define NO_TOKEN UINT32_MAX

// Has as aliases the methods whose address the code holds: a delegate's guard compares with one.
#define ANY_DELEGATE 1

// One use of a token in the IL.
struct trace_token {
    uint32_t token;
    struct token_fact fact; // with no methods; NO_IL_OFFSET when the use is unknown
    uintptr_t callee;
    uintptr_t devirtualized; // the latest target that the JIT found or guessed for this call
    uintptr_t last_judged;   // the latest callee that got an inlining verdict here
    bool takes_address;      // ldftn or ldvirtftn
    bool has_tail_verdict;
    bool offset_is_uncertain;
    bool offset_is_derived; // from the IL, by an earlier attempt at the record
};

struct trace_verdict {
    uintptr_t callee;
    int32_t result;
    const char *reason; // static
    uint32_t token;     // index of the call that it is about, or NO_TOKEN
    bool is_tail_call;
};

// The JIT reading one method's IL: the root's, or that of a method that it tries to inline.
struct trace_import {
    struct trace_verdict verdict; // on the method itself
    struct bytes il;
    ARRAY(struct trace_token) tokens;
    ARRAY(struct trace_verdict) verdicts; // on its calls, in the order of their tokens
    ARRAY(struct protected_block) blocks;
    uint32_t last_call;
};

// After importing the root, the JIT walks its statements in order, and those of each inlinee as it
// puts them in.
enum walk_kind {
    WALK_ATTEMPT,       // to inline a candidate
    WALK_DEVIRTUALIZED, // it looked again for a virtual call's target
    WALK_VERDICT,       // on that target
};

struct walk_event {
    enum walk_kind kind;
    struct trace_import *attempt;
    struct trace_verdict verdict; // of WALK_DEVIRTUALIZED: only the virtual callee
};

struct trace_alias {
    uintptr_t target;
    struct trace_alias *next;
};

struct trace {
    struct arena arena; // holds everything below, and the trace itself
    const struct jit_interface *interface;
    bool ran_out_of_memory;

    struct trace_import root;
    uint16_t root_register_prefix;
    uint64_t flags;    // of the request to compile
    uint32_t switches; // of optimization, made by the JIT itself
    ARRAY(struct walk_event) walk;
    ARRAY(struct trace_verdict) late_tail_verdicts;
    struct map aliases;      // virtual method or delegate's Invoke -> struct trace_alias
    struct map table_slots;  // virtual method -> displacement of its slot
    struct map entry_points; // address of code or of a cell -> method
    struct map helpers;      // the same -> enum helper_kind

    uint64_t code_start;
    struct bytes code; // where the JIT wrote it, which need not be where it will run
    struct bytes variables;
    const struct jit_tree_node *tree;
    uint32_t tree_size;
    struct code_mark *marks;
    uint32_t mark_count;

    // Only while the JIT runs.
    struct map bodies;         // method -> struct bytes, the runtime's own IL
    struct map candidates;     // method -> calls of it that await an attempt
    struct trace_import *open; // between the outermost beginInlining and its report
    uint32_t open_depth;
    bool asking_runtime; // inside canInline, whose report closes nothing
    uintptr_t last_asked;
    bool walking;
    uintptr_t late_target; // what the last event devirtualized a call to
};

// NULL when there is no memory.
struct trace *trace_create(const struct jit_interface *interface,
                           const struct jit_method_info *root);
void trace_destroy(struct trace *trace);

// These note running out of memory in the trace.
void *trace_copy(struct trace *trace, const void *bytes, size_t size);
void trace_set(struct trace *trace, struct map *map, uint64_t key, uint64_t value);

// The import that the JIT's questions are now about.
struct trace_import *trace_current_import(struct trace *trace);

void trace_add_body(struct trace *trace, uintptr_t method, struct bytes il);
void trace_add_token(struct trace *trace, const struct trace_token *token);
void trace_add_block(struct trace *trace, uintptr_t method, uint32_t index,
                     const struct jit_clause *clause);
void trace_add_alias(struct trace *trace, uintptr_t callee, uintptr_t target);
void trace_add_devirtualization(struct trace *trace, uintptr_t virtual_method, uintptr_t target);
void trace_begin_inlining(struct trace *trace, uintptr_t callee);
void trace_add_inlining_verdict(struct trace *trace, struct trace_verdict verdict);
void trace_add_tail_verdict(struct trace *trace, struct trace_verdict verdict);

// Copies the IL that the runtime may free once the JIT returns.
void trace_finish(struct trace *trace, struct bytes code);
