// The distinct stacks at which one run stopped, copied so that they outlive the process.
#pragma once

#include "jit/base/map.h"
#include "plugin/analysis/logical_stack.h"

// Only frames with IL are kept: stubs and native code come and go with optimization. A method's
// `id` here names its definition, and is the same in every run. A `record` has only its tier.
struct sample {
    const char *location;
    uint32_t visible_depth;      // how many frames the program can see from here
    const char *exception_types; // at a throw, as `frame_catches` takes them; else NULL
    struct frame_chain stack;
    const char **reasons; // of each frame that the JIT removed, in its words; else NULL
    uint64_t count;
};

// A zeroed one is empty and ready.
struct samples {
    struct arena arena;
    struct arena scratch;
    ARRAY(struct sample) list; // in the order first met
    struct map by_content;
    struct map methods; // the copies, by the id that they had in the process
};

void samples_deinit(struct samples *samples);

// Reads all of `stop` but its `reasons` and `count`.
struct error *samples_add(struct samples *samples, const struct sample *stop);

bool frame_is_own(const struct logical_frame *frame);

enum stack_key {
    KEY_OWN_FRAMES, // methods and lines outside the framework
    KEY_ALL_FRAMES,
    KEY_SHAPE, // and what the JIT made of each
};

// A non-zero hash of the location and the stack.
uint64_t sample_key(const struct sample *sample, enum stack_key key);
