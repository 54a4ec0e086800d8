// What each IL instruction does to values, and which step it makes. Serves il_graph.c.
#pragma once

#include "jit/attribution/il_graph.h"
#include "jit/base/map.h"
#include "jit/metadata/il.h"

enum variable_class {
    IL_LOCALS,
    IL_ARGUMENTS,
};

struct il_variable {
    uint32_t value;
    uint32_t block;       // in which it got that value
    uint32_t assigned_at; // the step
    uint8_t assignments;  // up to 2; an argument starts with one
    bool is_exposed;
};

// One node's evaluation stack and variables, as its IL is read from top to bottom.
struct il_frame {
    index_array stack;
    struct il_variable *variables[2]; // by enum variable_class
    uint32_t variable_counts[2];
    uint32_t block;                       // counts the labels passed
    ARRAY(struct il_variable *) assigned; // the variables that every path to here has assigned
};

struct il_evaluator {
    struct arena *arena;
    struct il_graph *graph;
    index_array first_accesses; // for each value, one more than the step; zero if none
    uint32_t first_fresh;       // the first value since the last store, call, label or barrier
    index_array dominating;     // the accesses that every path to here has passed
    struct map objects;         // by value; serves il_objects.c
};

uint32_t il_new_value(struct il_evaluator *evaluator, struct origin value);
uint32_t il_pop(struct il_frame *frame);
void il_push(struct il_evaluator *evaluator, struct il_frame *frame, uint32_t value);

// Sizes the frame's variables and counts their assignments.
void il_survey_variables(struct arena *arena, const struct il_instruction *instructions,
                         uint32_t count, uint32_t argument_count, struct il_frame *frame);

// Makes `step`, which is about to be added, an access of `address` + `offset`.
void il_access(struct il_evaluator *evaluator, struct step *step, uint32_t address, int32_t offset);

// Control arrives here from `step` too, so the accesses after that one may not have happened.
void il_forget_accesses_after(struct il_evaluator *evaluator, uint32_t step);

// The same for a frame's assignments: a variable may still hold the zero that it started with.
void il_forget_assignments_after(struct il_frame *frame, uint32_t step);

// For any instruction but a call, a branch or a return. Leaves `step->traits` zero if it needs
// none.
void il_evaluate(struct il_evaluator *evaluator, struct il_frame *frame,
                 const struct il_instruction *instruction, struct step *step);
