// All that the sampler in the program shares with the profiler outside it.
//
// The profiler creates a ring in a memfd, and queues SAMPLER_SIGNAL to the thread called
// SAMPLER_THREAD_NAME, with the descriptor as its value. From then on the program's threads put raw
// registers and stacks into the ring. The profiler takes them out and does all the unwinding.
#pragma once

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

#include "jit/record/registers.h"

#define SAMPLER_THREAD_NAME "jitlens-sampler"

// CoreCLR interrupts threads with this signal too, and so blocks it wherever a signal would do
// harm, such as on the small stack of its SIGSEGV handler. Mono leaves it free.
#define SAMPLER_SIGNAL SIGRTMIN

enum {
    SAMPLE_RING_VERSION = 0x4A4C5302,
    SAMPLE_RING_CAPACITY = 16 << 20,
    SAMPLE_STACK_LIMIT = 512 << 10,
    PROBE_PATH_LENGTH = 4,
    SAMPLED_THREAD_LIMIT = 1 << 16,
    NANOSECONDS_PER_SECOND = 1000000000,
};

// Since the thread began.
struct thread_usage {
    uint64_t user_nanoseconds;
    uint64_t kernel_nanoseconds;
    uint64_t waits;
};

struct sample {
    _Atomic uint64_t seal; // ~position, written last: what an earlier lap left here is not that
    uint64_t size;         // of its room in the ring
    uint32_t periods; // of CPU time that it stands for: a timer fires once a kernel tick at most
    uint32_t stack_size;
    uint64_t stack_bottom; // the address of `stack`
    uint64_t stack_top;    // zero on an alternate stack
    uint64_t thread;
    struct thread_usage usage;
    uint64_t thread_pointer;
    uint64_t probed[2]; // zeros if there is no path yet, or it leads nowhere
    uint64_t registers[DWARF_REGISTER_COUNT];
    uint8_t stack[];
};

enum sampler_state {
    SAMPLER_STOPPED,
    SAMPLER_REQUESTED, // set by the profiler, as is SAMPLER_STOPPED
    SAMPLER_RUNNING,
};

// Positions only grow. A sample starts at its position modulo the capacity, and never wraps.
struct sample_ring {
    uint32_t version;
    _Atomic uint32_t state;
    uint64_t period_nanoseconds;
    _Atomic uint64_t dropped; // samples for which there was no room
    // Leads to two words of the runtime that a stack cannot be unwound without. From the thread
    // pointer, each offset but the last is added and followed. The last is written last.
    _Atomic uint32_t probe_path[PROBE_PATH_LENGTH];
    _Atomic uint64_t head;
    _Atomic uint64_t tail;
    _Atomic uint64_t unwound; // the samples before this position no longer need the process
    // The profiler keeps these up to date. The first is a futex, which also counts its stopping.
    _Atomic uint32_t changes;
    _Atomic uint32_t thread_count;
    _Atomic pid_t threads[SAMPLED_THREAD_LIMIT];
    uint8_t data[SAMPLE_RING_CAPACITY + sizeof(struct sample) + SAMPLE_STACK_LIMIT];
};

// In nanoseconds; zero if there is no such clock.
static inline uint64_t read_clock(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline struct sample *sample_ring_at(struct sample_ring *ring, uint64_t position)
{
    return (struct sample *)(ring->data + position % SAMPLE_RING_CAPACITY);
}
