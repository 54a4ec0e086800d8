// A method's machine code as basic blocks, and the events in it: the instructions at which a stack
// is looked at, because they call, throw or can fault.
#pragma once

#include "jit/attribution/evidence.h"
#include "jit/attribution/graph.h"
#include "jit/attribution/machine_code.h"
#include "jit/attribution/origins.h"

enum {
    MOST_REACHING_MARKS = 4,
};

// The marks of the statements that some code may be a part of, as IL steps. None: any statement.
struct reaching_marks {
    uint32_t steps[MOST_REACHING_MARKS];
    uint32_t count;
};

enum event_kind {
    EVENT_CALL,   // of a method, or through a pointer
    EVENT_HELPER, // a call that the IL does not name
    EVENT_THROW,
    EVENT_FAILED_CHECK, // the call in a block that any number of checks jump to
    EVENT_FUNCLET,      // a call of one of the method's own finally blocks
    EVENT_ACCESS,
    EVENT_DIVIDE,
    EVENT_NONE, // an access that turned out to be of the frame or of a static field
};

struct event {
    enum event_kind kind;
    uint32_t instruction;
    uint32_t block;
    bool is_tail_jump;
    bool is_indirect;
    bool can_fault; // accesses memory through a pointer that no earlier instruction has
    struct call_target target;
    uint64_t dispatch_cell;
    uint32_t arguments[ARGUMENT_REGISTER_COUNT]; // of a division: the divisor
    uint32_t base;  // the pointer that it accesses, or that an indirect call's target came from
    int32_t offset; // from `base`, or ANY_OFFSET
    struct reaching_marks marks;
    uint64_t
        cases; // a bit for each case of a switch that leads to this call; zero if other ways do

    index_array candidates; // the IL steps that it may be
    bool is_approximate;
    bool had_rivals;   // other steps have its callee too
    unsigned score;    // how well the access fits its candidates
    uint32_t accessor; // the step that needs the value, when a null check before it gets the blame
};

struct code_instruction {
    struct machine_instruction machine;
    uint32_t offset;
    uint32_t event; // or NOWHERE
};

struct code_block {
    uint32_t first; // instruction
    uint32_t end;
    uint32_t first_event;
    uint32_t end_event;
    bool returns; // or leaves by a tail jump
    bool is_in_funclet;
    uint32_t compared[2]; // the values that its last comparison took
    struct event *check;  // its last instruction, if that is one of several that lead to a throw
    struct reaching_marks marks_at_start;
    struct reaching_marks marks_at_end;
};

struct code_graph {
    uint64_t start;
    ARRAY(struct code_instruction) instructions;
    ARRAY(struct event) events;      // by offset
    ARRAY(struct code_block) blocks; // by offset; block 0 is the entry
    struct graph flow;
    origin_table values;
    bool has_frame_pointer;
};

// Finds the instructions, blocks and events. Values and marks are left for later passes.
void code_graph_build(struct arena *arena, const struct evidence *evidence,
                      const struct record *record, struct code_graph *graph);

bool code_addresses_frame(const struct code_graph *graph,
                          const struct machine_instruction *instruction);
