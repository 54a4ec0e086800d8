#include "plugin/analysis/profile/intake.h"

#include <sys/param.h>
#include <time.h>

#include "jit/base/memory.h"
#include "jit/base/thread.h"
#include "plugin/analysis/profile/roster.h"

enum {
    WAITING_LIMIT = 256 << 20,
    WARM_PART = 2 * SAMPLE_STACK_LIMIT, // of the ring
};

struct intake {
    pthread_mutex_t lock; // of all but the last two
    struct sample_ring *ring;
    uint64_t tail; // the ring's own is within the program's reach
    struct pacing pacing;
    struct writer waiting;
    uint64_t dropped;
    struct roster roster;
    clockid_t process_clock;
    uint64_t cpu_at_start;
    uint64_t cpu_now;
    pthread_t thread;
    atomic_bool should_stop;
};

static void keep(void *context, const struct sample *sample, struct bytes stack)
{
    struct intake *intake = context;
    if (intake->waiting.size > WAITING_LIMIT) {
        intake->dropped++;
        return;
    }
    struct sample header = *sample;
    header.stack_size = (uint32_t)(stack.size - stack.size % STACK_SLOT_SIZE);
    header.size = sizeof(header) + header.stack_size;
    writer_bytes(&intake->waiting, &header, sizeof(header));
    writer_bytes(&intake->waiting, stack.data, header.stack_size);
}

// Stops at a sample that is not complete yet, or makes no sense.
static void drain_ring(struct intake *intake)
{
    struct sample_ring *ring = intake->ring;
    for (uint64_t head = ring->head; intake->tail < head;) {
        const struct sample *shared = sample_ring_at(ring, intake->tail);
        if (shared->seal != ~intake->tail)
            return;
        struct sample tick = *shared;
        uint64_t room = tick.size - sizeof(tick);
        if (room > SAMPLE_STACK_LIMIT || room % STACK_SLOT_SIZE != 0)
            return;
        struct bytes stack = {shared->stack, MIN(tick.stack_size, room)};
        pacing_add_tick(&intake->pacing, &tick, stack, intake->tail, ring->head);
        ring->tail = intake->tail += sizeof(tick) + room;
    }
}

// Fresh pages would cost the program's threads more than all the rest of a sample.
static void rewind_if_empty(struct intake *intake)
{
    uint64_t head = intake->tail;
    uint64_t next_lap = roundup(head, SAMPLE_RING_CAPACITY);
    if (head % SAMPLE_RING_CAPACITY > WARM_PART &&
        atomic_compare_exchange_strong(&intake->ring->head, &head, next_lap))
        intake->ring->tail = intake->tail = next_lap;
}

// The clock goes with the process.
static void read_process_clock(struct intake *intake)
{
    uint64_t now = read_clock(intake->process_clock);
    intake->cpu_now = MAX(intake->cpu_now, now);
    if (intake->ring->state == SAMPLER_REQUESTED)
        intake->cpu_at_start = intake->cpu_now;
}

static void lock_and_drain(struct intake *intake)
{
    pthread_mutex_lock(&intake->lock);
    drain_ring(intake);
    rewind_if_empty(intake);
    pacing_drain(&intake->pacing);
    roster_update(&intake->roster, intake->ring);
    read_process_clock(intake);
}

static void *drain_until_stopped(void *context)
{
    struct intake *intake = context;
    struct timespec interval = {.tv_nsec = (long)pacing_interval(&intake->pacing)};
    while (!intake->should_stop) {
        nanosleep(&interval, NULL);
        lock_and_drain(intake);
        pthread_mutex_unlock(&intake->lock);
    }
    return NULL;
}

struct error *intake_create(pid_t process, uint64_t period_nanoseconds, struct sample_ring *ring,
                            struct intake **result)
{
    struct intake *intake = memory_allocate(sizeof(*intake));
    if (!intake)
        return &error_no_memory;
    *intake =
        (struct intake){PTHREAD_MUTEX_INITIALIZER, ring,
                        .pacing = {process, period_nanoseconds, .take = keep, .context = intake}};
    pacing_init(&intake->pacing);
    intake->roster = roster_open(process);
    if (clock_getcpuclockid(process, &intake->process_clock) == 0)
        read_process_clock(intake);
    ring->period_nanoseconds = intake->pacing.timer_period;
    struct error *error =
        thread_start_without_signals(&intake->thread, drain_until_stopped, intake);
    if (error) {
        roster_close(&intake->roster);
        memory_free(intake);
        return error;
    }
    *result = intake;
    return NULL;
}

void intake_destroy(struct intake *intake)
{
    if (!intake)
        return;
    intake->should_stop = true;
    pthread_join(intake->thread, NULL);
    pacing_deinit(&intake->pacing);
    roster_close(&intake->roster);
    writer_deinit(&intake->waiting);
    memory_free(intake);
}

void intake_list_threads(struct intake *intake)
{
    pthread_mutex_lock(&intake->lock);
    intake->roster.next_look = 0;
    roster_update(&intake->roster, intake->ring);
    pthread_mutex_unlock(&intake->lock);
}

struct batch intake_take(struct intake *intake)
{
    lock_and_drain(intake);
    struct batch batch = {intake->waiting, intake->tail,
                          intake->ring->dropped + intake->pacing.lost + intake->dropped,
                          intake->cpu_now - intake->cpu_at_start, intake->pacing.refusal};
    intake->waiting = (struct writer){0};
    pthread_mutex_unlock(&intake->lock);
    return batch;
}
