// Each thread has a timer on its own CPU clock. The kernel runs such a timer when the thread
// returns to user mode, so that its signal never finds the thread waiting in a system call.
#include "jit/agent/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "jit/agent/sample_ring.h"
#include "jit/base/map.h"
#include "jit/base/thread.h"

enum {
    EXIT_PAUSE = NANOSECONDS_PER_SECOND / 200,
    EXIT_PAUSES = 6000, // the profiler may be busy for seconds with earlier samples
    // The kernel's encoding of a thread's clocks, in posix-timers.h.
    CPUCLOCK_PROF = 0, // counts ticks
    CPUCLOCK_VIRT = 1, // counts those in user mode
    CPUCLOCK_SCHED = 2,
    CPUCLOCK_PERTHREAD = 4,
    CPUCLOCK_BITS = 3,
};

extern void *__libc_stack_end;

// Once mapped, the ring's addresses stay valid for good, as a handler may be using them.
static struct sample_ring *_Atomic ring;
static struct sigaction runtime_action;
static pid_t process_id;

static clockid_t thread_clock(pid_t thread, uint32_t kind)
{
    return (clockid_t)(~(uint32_t)thread << CPUCLOCK_BITS | CPUCLOCK_PERTHREAD | kind);
}

static struct thread_usage read_usage(pid_t thread)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage); // whose times are smoothed
    uint64_t user = read_clock(thread_clock(thread, CPUCLOCK_VIRT));
    uint64_t all = read_clock(thread_clock(thread, CPUCLOCK_PROF));
    return (struct thread_usage){user, all - user, (uint64_t)usage.ru_nvcsw};
}

// The C library puts a thread's control block at the top of its stack, except for the first thread.
static uint64_t top_of_stack(uint64_t bottom)
{
    uint64_t control_block = (uint64_t)__builtin_thread_pointer();
    return bottom < control_block ? control_block : (uint64_t)__libc_stack_end;
}

// The kernel does the copying, so that memory which is not where we think only ends it early.
static uint32_t copy_safely(void *to, uint64_t from, size_t size)
{
    ssize_t copied = process_vm_readv(process_id, &(struct iovec){to, size}, 1,
                                      &(struct iovec){(void *)from, size}, 1, 0);
    return copied < 0 ? 0 : (uint32_t)copied;
}

static void probe(const struct sample_ring *shared, struct sample *sample)
{
    uint64_t address = sample->thread_pointer = (uint64_t)__builtin_thread_pointer();
    uint32_t last = shared->probe_path[PROBE_PATH_LENGTH - 1];
    bool goes_on = last != 0;
    for (int step = 0; goes_on && step < PROBE_PATH_LENGTH - 1; step++)
        goes_on = copy_safely(&address, address + shared->probe_path[step], sizeof(address));
    if (!goes_on || !copy_safely(sample->probed, address + last, sizeof(sample->probed)))
        sample->probed[0] = sample->probed[1] = 0;
}

static void take_sample(struct sample_ring *shared, const ucontext_t *context, uint32_t periods)
{
    const greg_t *registers = context->uc_mcontext.gregs;
    uint64_t bottom = (uint64_t)registers[REG_RSP] - RED_ZONE_SIZE;
    const stack_t *alternate = &context->uc_stack;
    bool is_on_alternate = bottom - (uint64_t)alternate->ss_sp < alternate->ss_size;
    uint64_t top =
        is_on_alternate ? (uint64_t)alternate->ss_sp + alternate->ss_size : top_of_stack(bottom);
    uint64_t stack_size = MIN(top - bottom, SAMPLE_STACK_LIMIT) / STACK_SLOT_SIZE * STACK_SLOT_SIZE;
    uint64_t size = sizeof(struct sample) + stack_size;
    uint64_t position = shared->head;
    do {
        if (position + size > shared->tail + SAMPLE_RING_CAPACITY) {
            shared->dropped++;
            return;
        }
    } while (!atomic_compare_exchange_weak(&shared->head, &position, position + size));

    struct sample *sample = sample_ring_at(shared, position);
    sample->size = size;
    sample->periods = periods;
    sample->stack_bottom = bottom;
    sample->stack_top = is_on_alternate ? 0 : top;
    sample->thread = (uint64_t)gettid();
    sample->usage = read_usage((pid_t)sample->thread);
    registers_from_signal_context(sample->registers, registers);
    sample->stack_size = copy_safely(sample->stack, bottom, stack_size);
    probe(shared, sample);
    sample->seal = ~position;
}

static void handle_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == (void *)&ring) {
        int saved_errno = errno;
        if (ring->state == SAMPLER_RUNNING)
            take_sample(ring, context, (uint32_t)info->si_overrun + 1);
        errno = saved_errno;
    } else if (runtime_action.sa_handler != SIG_DFL && runtime_action.sa_handler != SIG_IGN) {
        // On x86-64 a handler gets all three arguments, whether or not it asked for them.
        runtime_action.sa_sigaction(number, info, context);
    }
}

static bool install_handler(void)
{
    struct sigaction action;
    if (sigaction(SAMPLER_SIGNAL, NULL, &action) != 0)
        return false;
    if (action.sa_sigaction == handle_signal)
        return true;
    runtime_action = action;
    // Mono's collector must not stop a thread in our handler: it would not see where it really is.
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        sigfillset(&action.sa_mask);
    action.sa_sigaction = handle_signal;
    action.sa_flags |= SA_SIGINFO | SA_RESTART;
    return sigaction(SAMPLER_SIGNAL, &action, NULL) == 0;
}

static struct timespec duration(uint64_t nanoseconds)
{
    return (struct timespec){(time_t)(nanoseconds / NANOSECONDS_PER_SECOND),
                             (long)(nanoseconds % NANOSECONDS_PER_SECOND)};
}

static bool start_timer(pid_t thread, timer_t *timer)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = SAMPLER_SIGNAL,
                             .sigev_value.sival_ptr = (void *)&ring,
                             ._sigev_un._tid = thread};
    if (timer_create(thread_clock(thread, CPUCLOCK_SCHED), &event, timer) != 0)
        return false;
    struct timespec period = duration(ring->period_nanoseconds);
    timer_settime(*timer, 0, &(struct itimerspec){period, period}, NULL);
    return true;
}

static void delete_timers(struct map *timers)
{
    for (size_t index = 0; index < timers->capacity; index++) {
        if (timers->entries[index].key)
            timer_delete(timers->entries[index].pointer);
    }
    map_deinit(timers);
}

// Gives new threads a timer, and deletes those of the threads that have ended.
static void update_timers(struct map *timers)
{
    pid_t self = gettid();
    struct map living = {0};
    for (uint32_t index = 0; index < ring->thread_count && index < SAMPLED_THREAD_LIMIT; index++) {
        pid_t thread = ring->threads[index];
        size_t count_before = living.count;
        struct map_entry *entry =
            thread > 0 && thread != self ? map_insert(&living, (uint64_t)thread) : NULL;
        if (!entry || living.count == count_before) // a list that is changing may name it twice
            continue;
        const struct map_entry *known = map_find(timers, entry->key);
        if (known) {
            entry->pointer = known->pointer;
            map_remove(timers, entry->key);
        } else if (!start_timer(thread, &entry->pointer)) {
            map_remove(&living, entry->key);
        }
    }
    delete_timers(timers);
    *timers = living;
}

static bool map_ring(pid_t profiler, int descriptor)
{
    char path[sizeof("/proc/-2147483648/fd/-2147483648")];
    snprintf(path, sizeof(path), "/proc/%d/fd/%d", profiler, descriptor);
    int file = open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file < 0)
        return false;
    struct stat status;
    void *mapping = MAP_FAILED;
    if (fstat(file, &status) == 0 && status.st_size == sizeof(struct sample_ring))
        mapping = mmap(ring, sizeof(struct sample_ring), PROT_READ | PROT_WRITE,
                       MAP_SHARED | (ring ? MAP_FIXED : 0), file, 0);
    close(file);
    if (mapping == MAP_FAILED)
        return false;
    madvise(mapping, sizeof(struct sample_ring), MADV_DONTDUMP);
    ring = mapping;
    return true;
}

static void sample_until_stopped(pid_t profiler)
{
    uint32_t requested = SAMPLER_REQUESTED;
    if (ring->version != SAMPLE_RING_VERSION || !install_handler() ||
        !atomic_compare_exchange_strong(&ring->state, &requested, SAMPLER_RUNNING))
        return;
    struct map timers = {0};
    for (uint32_t seen = ring->changes; ring->state == SAMPLER_RUNNING && kill(profiler, 0) == 0;
         seen = ring->changes) {
        update_timers(&timers);
        syscall(SYS_futex, &ring->changes, FUTEX_WAIT, seen, &(struct timespec){.tv_sec = 1});
    }
    delete_timers(&timers);
}

static void *serve_requests(void *unused)
{
    pthread_setname_np(pthread_self(), SAMPLER_THREAD_NAME);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SAMPLER_SIGNAL);
    for (;;) {
        siginfo_t request;
        if (sigwaitinfo(&signals, &request) < 0 || request.si_code != SI_QUEUE ||
            !map_ring(request.si_pid, request.si_value.sival_int))
            continue;
        sample_until_stopped(request.si_pid);
        // Zeros read as a stopped ring, and hold no memory.
        (void)mmap(ring, sizeof(struct sample_ring), PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
    }
    return unused;
}

// The profiler needs this process's memory to make sense of the last samples.
__attribute__((destructor)) static void wait_for_profiler(void)
{
    if (!ring || getpid() != process_id)
        return;
    uint64_t last = ring->head;
    struct timespec pause = duration(EXIT_PAUSE);
    for (int wait = 0; wait < EXIT_PAUSES && ring->state == SAMPLER_RUNNING && ring->unwound < last;
         wait++)
        nanosleep(&pause, NULL);
}

struct error *sampler_stand_by(void)
{
    process_id = getpid();
    pthread_t thread;
    return thread_start_without_signals(&thread, serve_requests, NULL);
}
