// Where the time went, summed over logical stacks. It keeps its own copy of every name, and so
// outlives the process. Times are in periods of the sampling timer. A zeroed profile is empty.
#pragma once

#include "jit/base/map.h"
#include "plugin/analysis/logical_stack.h"

// No table grows beyond this, so memory is bounded however long the program runs.
enum {
    PROFILE_TABLE_LIMIT = 1 << 19
};

struct tally {
    uint64_t self;
    uint64_t total;       // a sample counts once, however deep the recursion
    uint64_t last_sample; // that was added to `total`
};

enum code_kind {
    CODE_MANAGED,
    CODE_STUB,
    CODE_NATIVE,
};

// Every row of a table starts with its tally.
struct profile_method {
    struct tally time;
    struct tally inlined; // the part of `time` in which it had no frame of its own
    enum code_kind code;
    const char *name;
    const char *type; // NULL when it has no record, as is `parameters`
    const char *parameters;
    const char *display;
    const char *label; // `display`, with the parameters if an overload has been seen too
    struct profile_call *callers;
};

struct profile_call {
    struct tally time;
    struct tally inlined;
    const struct profile_method *caller;
    struct profile_call *next; // with the same callee
};

// `self` is the time for which this is the innermost line that has source.
struct profile_line {
    struct tally time;
    const struct profile_method *method;
    struct source_position position;
};

// A call site that stayed a call. `self` is the time in the callee's own code, inlinees included.
struct profile_refusal {
    struct tally time;
    const struct profile_method *caller;
    const struct profile_method *callee;
    struct source_position position;
    const char *reason;
    bool reason_is_derived;
    const char *cause; // what a reason that the JIT only remembered stands for, or NULL
    const struct decision *decision; // until `refusals_find_causes`
};

// The tree of all stacks, outermost first.
struct profile_node {
    struct tally time;
    const struct profile_method *method;
    enum frame_kind kind;
    struct profile_node *first_child;
    struct profile_node *sibling;
};

struct profile {
    struct arena arena;
    uint64_t period_nanoseconds;
    uint64_t cpu_nanoseconds; // that the process used meanwhile, sampled or not
    uint64_t samples;
    uint64_t dropped;   // samples that found the buffer full
    uint64_t cut_short; // samples whose stack does not reach the start of its thread
    uint64_t merged;    // samples of which a full table could not keep every detail
    uint64_t ambiguous; // time in instructions that may belong to another inlined method
    int clock_refusal;  // the errno with which the kernel refused to sample between its ticks
    struct profile_node root;
    struct map methods; // these point to their rows, by a hash of what tells the rows apart
    struct map overloads;
    struct map calls;
    struct map lines;
    struct map refusals;
    struct map nodes;
    struct map instructions; // from an address to the time at it
};

void profile_deinit(struct profile *profile);
#define AUTO_PROFILE __attribute__((cleanup(profile_deinit)))

struct profile_sample {
    struct frame_chain stack;
    const char *const *native_names; // by physical index, for the frames that have no method
    uint64_t pc;
    uint64_t periods;
    bool is_complete;
};

struct error *profile_add(struct profile *profile, const struct profile_sample *sample);

double profile_milliseconds(const struct profile *profile, uint64_t periods);
double profile_percent(const struct profile *profile, uint64_t periods);
