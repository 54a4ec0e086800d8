// Follows known values into methods and through their IL. Without an assembly's file, or past the
// budget, it learns nothing and rules out nothing.
#pragma once

#include "jit/attribution/machine_code.h"
#include "plugin/inference/il_run.h"
#include "plugin/inference/inference.h"

// Zero `scratch`, and set the rest.
struct value_flow {
    struct inference *inference;
    const struct heap_reader *heap;
    int64_t budget; // of IL instructions
    struct arena scratch;
};

void value_flow_deinit(struct value_flow *flow);

// A variable of a frame on the stack, as a debugger would print it.
struct sighting {
    const char *name;
    bool is_argument;
    struct known_value number; // of an integer
    uint64_t reference;        // of any other
};

typedef ARRAY(struct sighting) sighting_list;

// The lower halves of the argument registers, at a call that the machine code makes.
struct passed_values {
    uint32_t values[ARGUMENT_REGISTER_COUNT];
    uint8_t known; // a bit for each
};

// Those that are 32-bit integers, as far as it is plain which register has which argument.
struct known_arguments value_flow_passed(const struct known_method *callee,
                                         const struct passed_values *passed);

// What is known of one call of a method that is under way.
struct known_frame {
    struct known_arguments arguments; // that it was entered with
    struct known_variables variables; // as they are now
    struct passed_values passed;      // by the call that its physical frame is in
};

// Call it under `arena_guard` of `arena`.
struct known_frame value_flow_sight(struct value_flow *flow, struct arena *arena,
                                    const struct method *method, sighting_list sightings);

// False if `call` cannot lead to `method`. Otherwise gives the arguments that this would get.
bool value_flow_enter(struct value_flow *flow, const struct known_call *call,
                      const struct method *method, struct known_arguments *arguments);

// As `il_run_to`.
bool value_flow_reach(struct value_flow *flow, const struct method *method,
                      const struct known_frame *frame, uint32_t il_offset, struct known_call *call);
