// Runs a method's IL on what is known of its arguments, along every branch that this leaves open.
// Call these under `arena_guard` of both the resolver's arena and the scratch one.
#pragma once

#include "plugin/inference/known_objects.h"

struct il_runner {
    struct resolver *resolver;
    struct arena *scratch;
    const struct heap_reader *heap; // NULL where readonly fields may still change
    int64_t *budget;                // of instructions; a run that finds it spent learns nothing
    uint32_t depth;                 // of calls
};

// A call as its caller makes it. Nothing is known of a zeroed one.
struct known_call {
    const struct known_method *callee;
    bool is_virtual;
    struct known_arguments arguments;
};

// What a variable holds when the run has got to its goal.
struct known_variable {
    bool is_argument;
    uint32_t index;
    struct known_value value;
};

struct known_variables {
    const struct known_variable *items;
    uint32_t count;
};

// False if the method cannot get to `il_offset`. If a call is there, describes it. Any other
// instruction's operands stand as the arguments of no callee.
bool il_run_to(struct il_runner runner, const struct known_method *method,
               const struct known_arguments *arguments, struct known_variables at_goal,
               uint32_t il_offset, struct known_call *call);

// The arguments that the method never changes, and so was entered with.
struct known_arguments il_run_constant_arguments(struct il_runner runner,
                                                 const struct known_method *method,
                                                 struct known_variables variables);
