#include "plugin/analysis/profile/pacing.h"

#include <errno.h>
#include <sys/param.h>
#include <time.h>

#include "jit/base/memory.h"

enum {
    MILLISECOND = 1000000,
    EVERY_TICK = MILLISECOND / 50, // a timer this short is due at whichever tick finds its thread
    PERIODS_PER_DRAIN = 8,
    LONGEST_INTERVAL = 20 * MILLISECOND,
    // A task clock that divided the tick could fire in the tick's own interrupt every time.
    DETUNING = 64,
    // The kernel programs the processor's timer whenever a thread with a task clock is switched in
    // or out, which takes up to 5 µs in a virtual machine.
    SHORTEST_RUN_TO_OPEN = MILLISECOND,
    SHORTEST_RUN_TO_KEEP = MILLISECOND / 2,
    TICKS_REMEMBERED = 8,
    STACK_HEADROOM = 2 << 10,
    IDLE_DRAINS_TO_FORGET = 32,
    TICKS_BETWEEN_ATTEMPTS = 25,
};

struct thread {
    struct pacing *pacing;
    struct thread_usage usage; // at its latest tick
    double recent_time;        // both fade with each tick
    double recent_waits;
    double owed; // periods that no sample stands for yet
    double
        awaited; // samples that its task clock should have, going by the ticks since the last drain
    uint32_t idle_drains;
    uint32_t ticks_to_wait;
    struct task_clock clock;
    uint64_t stack_top;
    // The ticks before this position in the ring were taken with the earlier reach.
    uint64_t changed_at;
    uint32_t earlier_reach;
};

void pacing_init(struct pacing *pacing)
{
    struct timespec resolution = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    uint64_t tick = (uint64_t)resolution.tv_nsec;
    bool ticks_suffice = tick <= pacing->period + pacing->period / DETUNING;
    pacing->timer_period = ticks_suffice ? pacing->period : EVERY_TICK;
    if (ticks_suffice)
        return;
    pacing->clock_period = pacing->period * tick / (tick - pacing->period);
    pacing->clock_period -= (pacing->clock_period - pacing->period) / DETUNING;
}

static void forget(struct thread *thread)
{
    task_clock_close(&thread->clock);
    memory_free(thread);
}

void pacing_deinit(struct pacing *pacing)
{
    for (size_t slot = 0; slot < pacing->threads.capacity; slot++) {
        if (pacing->threads.entries[slot].key)
            forget(pacing->threads.entries[slot].pointer);
    }
    map_deinit(&pacing->threads);
}

uint64_t pacing_interval(const struct pacing *pacing)
{
    return MIN(PERIODS_PER_DRAIN * pacing->period, LONGEST_INTERVAL);
}

static bool reaches(const struct thread *thread, uint32_t reach, const uint64_t *registers)
{
    return thread->stack_top - registers[DWARF_RSP] < reach;
}

static void take_clock_sample(void *context, const struct clock_sample *taken)
{
    struct thread *thread = context;
    if (!reaches(thread, thread->clock.reach, taken->registers))
        return;
    struct sample sample = {.periods = 1, .stack_bottom = taken->registers[DWARF_RSP]};
    memcpy(sample.registers, taken->registers, sizeof(sample.registers));
    thread->awaited--;
    struct bytes stack = taken->stack;
    stack.size = MIN(stack.size, thread->stack_top - sample.stack_bottom);
    thread->pacing->take(thread->pacing->context, &sample, stack);
}

static void drain(struct thread *thread)
{
    if (!task_clock_drain(&thread->clock, take_clock_sample, thread) && thread->awaited > 0)
        thread->pacing->lost += (uint64_t)thread->awaited;
    thread->awaited = 0;
}

void pacing_drain(struct pacing *pacing)
{
    struct map *threads = &pacing->threads;
    for (size_t slot = 0; slot < threads->capacity; slot++) {
        struct thread *thread = threads->entries[slot].pointer;
        if (!threads->entries[slot].key)
            continue;
        drain(thread);
        // Its buffer may serve a busier thread. Whichever entry moves here waits for the next
        // round.
        if (++thread->idle_drains > IDLE_DRAINS_TO_FORGET) {
            forget(thread);
            map_remove(threads, threads->entries[slot].key);
        }
    }
}

static struct thread *find_thread(struct pacing *pacing, const struct sample *tick)
{
    struct map_entry *entry = tick->thread ? map_insert(&pacing->threads, tick->thread) : NULL;
    if (!entry || entry->pointer)
        return entry ? entry->pointer : NULL;
    struct thread *thread = entry->pointer = memory_allocate(sizeof(*thread));
    if (!thread) {
        map_remove(&pacing->threads, tick->thread);
        return NULL;
    }
    // Half a period rounds to the nearest. Its past tells how often a thread is likely to wait.
    *thread = (struct thread){pacing, tick->usage, .owed = 0.5};
    double lifetime = (double)(tick->usage.user_nanoseconds + tick->usage.kernel_nanoseconds);
    thread->recent_time = MILLISECOND;
    thread->recent_waits = (double)tick->usage.waits * MILLISECOND / MAX(lifetime, 1);
    return thread;
}

static void open_clock(struct thread *thread, const struct sample *tick, uint32_t depth)
{
    struct pacing *pacing = thread->pacing;
    thread->stack_top = tick->stack_top;
    // The program can write to the ring, so it might name another's thread.
    int failure =
        tgkill(pacing->process, (pid_t)tick->thread, 0) == 0
            ? task_clock_open(&thread->clock, (pid_t)tick->thread, pacing->clock_period, depth)
            : ESRCH;
    if (failure)
        thread->ticks_to_wait = TICKS_BETWEEN_ATTEMPTS;
    if (failure && failure != ESRCH && failure != ENOBUFS)
        pacing->refusal = failure;
}

// Only what a thread has done so far decides, so that the choice favours none of its code.
static void adjust_clock(struct thread *thread, const struct sample *tick, uint64_t head)
{
    uint32_t reach = thread->clock.reach;
    double shortest_run = reach ? SHORTEST_RUN_TO_KEEP : SHORTEST_RUN_TO_OPEN;
    bool runs_long = thread->recent_time >= thread->recent_waits * shortest_run;
    uint64_t depth = tick->stack_top - tick->registers[DWARF_RSP];
    bool wants_more =
        runs_long && !thread->pacing->refusal && depth >= reach && depth < TASK_CLOCK_STACK_LIMIT;
    if (!wants_more && (runs_long || !reach))
        return;
    drain(thread);
    task_clock_close(&thread->clock);
    if (wants_more)
        open_clock(thread, tick, (uint32_t)MIN(depth + STACK_HEADROOM, TASK_CLOCK_STACK_LIMIT));
    thread->earlier_reach = reach;
    thread->changed_at = head;
}

// The part of the time since the thread's last tick for which its task clock has given samples.
static double share_of_clock(const struct thread *thread, const struct sample *tick,
                             uint64_t position)
{
    const struct pacing *pacing = thread->pacing;
    uint32_t reach = position < thread->changed_at ? thread->earlier_reach : thread->clock.reach;
    if (!reaches(thread, reach, tick->registers))
        return 0;
    // The kernel charges a whole tick to the mode in which that finds the thread.
    double user = (double)(tick->usage.user_nanoseconds - thread->usage.user_nanoseconds);
    double kernel = (double)(tick->usage.kernel_nanoseconds - thread->usage.kernel_nanoseconds);
    double in_user_mode = kernel > 0 ? user / (user + kernel) : 1;
    return in_user_mode * (double)pacing->period / (double)pacing->clock_period;
}

void pacing_add_tick(struct pacing *pacing, struct sample *tick, struct bytes stack,
                     uint64_t position, uint64_t head)
{
    struct thread *thread = find_thread(pacing, tick);
    if (!thread) {
        pacing->lost++;
        return;
    }
    double elapsed = (double)tick->periods * (double)pacing->timer_period;
    double periods = elapsed / (double)pacing->period;
    double share = share_of_clock(thread, tick, position);
    thread->awaited += periods * share;
    thread->owed += periods * (1 - share);
    tick->periods = (uint32_t)MIN(thread->owed, UINT32_MAX);
    thread->owed -= tick->periods;
    if (tick->periods)
        pacing->take(pacing->context, tick, stack);

    double waits = (double)(tick->usage.waits - thread->usage.waits);
    thread->recent_time += elapsed - thread->recent_time / TICKS_REMEMBERED;
    thread->recent_waits += waits - thread->recent_waits / TICKS_REMEMBERED;
    thread->usage = tick->usage;
    thread->idle_drains = 0;
    if (thread->ticks_to_wait)
        thread->ticks_to_wait--;
    else if (pacing->clock_period && position >= thread->changed_at)
        adjust_clock(thread, tick, head);
}
