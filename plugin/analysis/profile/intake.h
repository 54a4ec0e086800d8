// Moves samples out of their small buffers on a thread of its own, as unwinding may pause for
// seconds.
#pragma once

#include "jit/base/error.h"
#include "jit/base/writer.h"
#include "plugin/analysis/profile/pacing.h"

struct intake;

// Sets the ring's period. The ring must outlive the intake.
struct error *intake_create(pid_t process, uint64_t period_nanoseconds, struct sample_ring *ring,
                            struct intake **result);
void intake_destroy(struct intake *intake);

// Brings the ring's list of threads up to date, without waiting for its turn.
void intake_list_threads(struct intake *intake);

struct batch {
    struct writer samples;    // each a `struct sample` with its stack, `size` bytes in all
    uint64_t position;        // in the ring, up to which it has been emptied
    uint64_t dropped;         // since the start
    uint64_t cpu_nanoseconds; // that the process has used meanwhile
    int refusal;              // the errno with which the kernel refused a task clock, or zero
};

// All that has come since the last call. The caller owns `samples`.
struct batch intake_take(struct intake *intake);
