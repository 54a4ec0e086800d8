// Gets each thread sampled at the rate that was asked for, from two sources.
//
// The sampler in the program sees everything, but only at the kernel's ticks. A task clock fills
// the time between them, but is blind in the kernel and deep in a stack. Where both can see, each
// sample stands for one period. Elsewhere a tick stands for all the time since the one before.
#pragma once

#include "jit/base/map.h"
#include "plugin/analysis/profile/task_clock.h"

struct pacing {
    pid_t process;
    uint64_t period;       // these three are in nanoseconds
    uint64_t timer_period; // for the sampler's timers
    uint64_t clock_period; // for task clocks; zero if the ticks suffice
    int refusal;           // the errno with which the kernel has refused one, or zero
    uint64_t lost;
    struct map threads;
    // Gets every sample, whose `periods` are now of `period`.
    void (*take)(void *context, const struct sample *sample, struct bytes stack);
    void *context;
};

// The caller has set `process`, `period`, `take` and `context`, and zeroed the rest.
void pacing_init(struct pacing *pacing);
void pacing_deinit(struct pacing *pacing);

// For each sample from the program, in order. `position` is its own in the ring, and `head` that of
// the next to be taken.
void pacing_add_tick(struct pacing *pacing, struct sample *tick, struct bytes stack,
                     uint64_t position, uint64_t head);

// Takes the task clocks' samples. Call it at least every `pacing_interval` nanoseconds.
void pacing_drain(struct pacing *pacing);
uint64_t pacing_interval(const struct pacing *pacing);
