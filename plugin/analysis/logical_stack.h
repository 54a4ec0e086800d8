// From the frames that are on the machine's stack to the calls that the source made: inlined and
// tail-called methods come back, and what the evidence leaves open is marked. Needs no debugger.
#pragma once

#include "jit/base/arena.h"
#include "jit/record/record.h"
#include "plugin/analysis/failed_checks.h"
#include "plugin/analysis/json.h"
#include "plugin/inference/value_flow.h"

// What the hardware did at an interrupted instruction.
enum trap {
    TRAP_NONE, // or unknown
    TRAP_ACCESS,
    TRAP_DIVISION,
};

struct physical_frame {
    uint64_t pc;
    bool is_interrupted; // `pc` is the instruction that was about to run, not a return address
    // The value of rbp, or zero. Under recursion it tells which call a catch block belongs to.
    uint64_t frame_pointer;
    // If not zero, how many inline levels have been entered: a debugger that stops before the first
    // instruction of an inlined method shows the call first.
    uint32_t entered_depth;
    // If not zero, the stop is for a call of this inlined copy, which does not own the instruction.
    uint32_t entered_node;
    uint32_t entered_line; // of that copy; zero for its first
    enum trap trap;
};

enum frame_kind {
    FRAME_PHYSICAL,
    FRAME_INLINED,
    FRAME_TAIL, // left the stack by a tail call
};

// Innermost first.
struct frame_chain {
    const struct logical_frame *frames;
    uint32_t count;
};

struct logical_frame {
    const struct method *method; // NULL for code that has no record, which is to say native
    const struct record *record; // the code that holds, or held, this frame; may be NULL
    struct source_position position;
    uint32_t il_offset;
    uint32_t physical_index; // of the physical frame that it is in, or that called towards it
    enum frame_kind kind;
    bool has_exact_offset; // as in a reading
    bool is_inferred;      // follows from the frames around it, so the DWARF does not have it
    bool is_ambiguous;
    // What may stand between an ambiguous frame and its callee. An empty chain is a candidate like
    // any other.
    const struct frame_chain *candidates;
    uint32_t candidate_count;
    bool has_other_candidates; // the list is not complete
    const uint32_t *lines;     // when the frame's own line is in doubt, what it may be
    uint32_t line_count;
};

// Remembers the tail paths that it has searched, so keep one for as long as it can catch up.
struct stack_builder;
struct error *stack_builder_create(struct target *target, struct inference *inference,
                                   struct stack_builder **builder);
// After a refresh within one `target_status.epoch`. If this fails, only destroying may follow.
bool stack_builder_catch_up(struct stack_builder *builder);

// For thousands of stacks: a long search for tail paths gives up sooner, and leaves its frame
// ambiguous.
void stack_builder_hurry(struct stack_builder *builder);

void stack_builder_destroy(struct stack_builder *builder);

// Reads the variables and the registers of the physical frame at `index`, under `arena_guard` of
// `arena`.
struct frame_reader {
    sighting_list (*read)(void *context, struct arena *arena, uint32_t index,
                          const struct record *record);
    struct check_clues (*read_clues)(void *context, uint32_t index);
    // Those that were found as the frame's check failed, if any.
    struct suspect_list (*read_suspects)(void *context, struct arena *arena, uint32_t index);
    void *context;
    const struct heap_reader *heap;
    struct target_memory memory;
};

// `physical` is innermost first. Without a `reader`, no value narrows an ambiguous frame. The
// result lives in `arena`, and needs the builder to live too.
struct error *logical_stack_build(struct stack_builder *builder, struct arena *arena,
                                  const struct physical_frame *physical, uint32_t physical_count,
                                  const struct frame_reader *reader, struct frame_chain *stack);

// The frames of `place`, from its own method out to the record's root. Call it under `arena_guard`.
struct frame_chain frame_chain_at(struct arena *arena, const struct record *record,
                                  struct place place);

// How many outer frames two nodes have in common. With one node twice, its depth.
uint32_t frame_shared_depth(const struct record *record, uint32_t first, uint32_t second);

// One FRAME of docs/json.md, as an item of an array; and an array of them.
void logical_frame_write(struct json *json, const struct logical_frame *frame);
void frame_chain_write(struct json *json, const char *key, struct frame_chain chain);

// The members of a FRAME that name its method, which may be NULL.
void method_write_members(struct json *json, const struct method *method);
