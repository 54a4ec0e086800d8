// The kernel's software clock for one thread, which is not bound to its tick. When it fires in user
// mode, the kernel itself copies the registers and the stack. The thread gets no signal, so none of
// its system calls can tell.
#pragma once

#include <sys/types.h>

#include "jit/agent/sample_ring.h"
#include "jit/base/reader.h"

enum {
    TASK_CLOCK_STACK_LIMIT = 63 << 10,
};

// A zeroed one is closed.
struct task_clock {
    struct perf_event_mmap_page *page;
    size_t buffer_size;
    uint32_t reach; // so many bytes of stack come with a sample
};

// Gives zero, or the errno. `depth` is at most TASK_CLOCK_STACK_LIMIT, and the reach is no less.
int task_clock_open(struct task_clock *clock, pid_t thread, uint64_t period_nanoseconds,
                    uint32_t depth);
void task_clock_close(struct task_clock *clock);

struct clock_sample {
    uint64_t registers[DWARF_REGISTER_COUNT];
    struct bytes stack; // from rsp on
};

// Hands over the samples that are waiting. False if others may have found no room.
bool task_clock_drain(struct task_clock *clock,
                      void (*take)(void *context, const struct clock_sample *), void *context);
