#include "plugin/analysis/profile/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "jit/agent/sample_ring.h"
#include "jit/base/memory.h"
#include "jit/base/proc.h"
#include "plugin/analysis/profile/backlog.h"
#include "plugin/analysis/profile/intake.h"
#include "plugin/analysis/profile/roster.h"
#include "plugin/inference/inference.h"
#include "plugin/target/process.h"

enum {
    EAGER_PAUSE = NANOSECONDS_PER_SECOND / 1000, // while a program starts
    EAGER_ATTEMPTS = 1000,
    COLLECTING_PAUSE = NANOSECONDS_PER_SECOND / 50,
    BACKLOG_FRAME_LIMIT = 1 << 19,
};

struct recorder {
    pid_t process;
    struct profile *profile;
    int descriptor;
    struct sample_ring *ring;
    struct intake *intake;
    uint32_t attempts;
    struct target *target;
    struct unwinder *unwinder;
    struct inference *inference;
    struct backlog backlog;
};

struct error *recorder_create(pid_t process, long samples_per_second, struct profile *profile,
                              struct recorder **result)
{
    if (samples_per_second < 1 || samples_per_second > HIGHEST_SAMPLE_RATE)
        return error_create("the rate must be from 1 to %d samples a second", HIGHEST_SAMPLE_RATE);
    struct recorder *recorder = memory_allocate(sizeof(*recorder));
    if (!recorder)
        return &error_no_memory;
    *recorder = (struct recorder){process, profile, memfd_create("jitlens-samples", MFD_CLOEXEC)};
    void *ring = MAP_FAILED;
    if (recorder->descriptor >= 0 && ftruncate(recorder->descriptor, sizeof(*recorder->ring)) == 0)
        ring = mmap(NULL, sizeof(*recorder->ring), PROT_READ | PROT_WRITE, MAP_SHARED,
                    recorder->descriptor, 0);
    if (ring == MAP_FAILED) {
        struct error *error = error_create("cannot make a buffer for samples: %s", strerror(errno));
        recorder_destroy(recorder);
        return error;
    }
    profile->period_nanoseconds = (uint64_t)(NANOSECONDS_PER_SECOND / samples_per_second);
    recorder->ring = ring;
    recorder->ring->version = SAMPLE_RING_VERSION;
    recorder->ring->state = SAMPLER_REQUESTED;
    struct error *error =
        intake_create(process, profile->period_nanoseconds, ring, &recorder->intake);
    if (error)
        recorder_destroy(recorder);
    else
        *result = recorder;
    return error;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    intake_destroy(recorder->intake);
    if (recorder->ring) {
        recorder->ring->state = SAMPLER_STOPPED;
        roster_announce(recorder->ring);
        munmap(recorder->ring, sizeof(*recorder->ring));
    }
    if (recorder->descriptor >= 0)
        close(recorder->descriptor);
    inference_destroy(recorder->inference);
    unwinder_destroy(recorder->unwinder);
    if (recorder->target)
        target_destroy(recorder->target);
    backlog_deinit(&recorder->backlog);
    memory_free(recorder);
}

bool recorder_has_started(const struct recorder *recorder)
{
    return recorder->ring->state == SAMPLER_RUNNING;
}

void recorder_pause(const struct recorder *recorder)
{
    bool is_eager = recorder && !recorder->target && recorder->attempts < EAGER_ATTEMPTS;
    nanosleep(&(struct timespec){.tv_nsec = is_eager ? EAGER_PAUSE : COLLECTING_PAUSE}, NULL);
}

// Zero if there is none yet.
static pid_t find_sampler_thread(const struct recorder *recorder)
{
    const struct sample_ring *ring = recorder->ring;
    char rest[PATH_MAX];
    for (uint32_t index = 0; index < ring->thread_count && index < SAMPLED_THREAD_LIMIT; index++) {
        pid_t thread = ring->threads[index];
        if (proc_find(thread, "comm", '\n', SAMPLER_THREAD_NAME, rest))
            return thread;
    }
    return 0;
}

static struct error *request_samples(struct recorder *recorder)
{
    recorder->attempts++;
    intake_list_threads(recorder->intake);
    pid_t thread = find_sampler_thread(recorder);
    if (!thread)
        return NULL;
    TRY(process_open_target(recorder->process, &recorder->target));
    TRY(inference_create(process_memory(recorder->process), &recorder->inference));
    TRY(unwinder_create(recorder->process, recorder->target, &recorder->unwinder));
    siginfo_t request = {.si_signo = SAMPLER_SIGNAL, .si_code = SI_QUEUE};
    request.si_pid = getpid();
    request.si_value.sival_int = recorder->descriptor;
    if (syscall(SYS_rt_tgsigqueueinfo, recorder->process, thread, SAMPLER_SIGNAL, &request) != 0)
        return error_create("cannot signal process %d: %s", recorder->process, strerror(errno));
    return NULL;
}

struct error *recorder_connect(struct recorder *recorder)
{
    if (kill(recorder->process, 0) != 0)
        return error_create("cannot sample process %d: %s", recorder->process, strerror(errno));
    TRY(request_samples(recorder));
    return recorder->target
               ? NULL
               : error_create("process %d was not started with `jitlens exec`", recorder->process);
}

struct error *recorder_flush(struct recorder *recorder)
{
    return backlog_flush(&recorder->backlog, recorder->target, recorder->inference,
                         recorder->profile);
}

static struct error *catch_up_with_process(struct recorder *recorder)
{
    if (recorder->backlog.frame_count > BACKLOG_FRAME_LIMIT ||
        (recorder->backlog.has_collectible_code && target_has_lost_code(recorder->target)))
        TRY(recorder_flush(recorder));
    // Fails once the process has crashed; what is known by then serves for its last samples.
    error_destroy(target_refresh(recorder->target));
    if (target_status(recorder->target)->damage) // or it changed while we read it
        error_destroy(target_refresh(recorder->target));
    unwinder_refresh(recorder->unwinder);
    return NULL;
}

static struct error *take_sample(struct recorder *recorder, const struct sample *sample)
{
    uint32_t path[PROBE_PATH_LENGTH] = {0};
    struct raw_sample raw = {
        .frame.is_interrupted = true,
        .stack = {sample->stack_bottom,
                  {sample->stack, sample->stack_size},
                  {sample->thread_pointer, sample->probed, path}},
        .periods = sample->periods,
    };
    memcpy(raw.frame.registers, sample->registers, sizeof(raw.frame.registers));
    TRY(backlog_add(&recorder->backlog, recorder->target, recorder->unwinder, &raw));
    for (int step = 0; path[PROBE_PATH_LENGTH - 1] && step < PROBE_PATH_LENGTH; step++)
        recorder->ring->probe_path[step] = path[step];
    return NULL;
}

struct error *recorder_collect(struct recorder *recorder)
{
    if (!recorder->target)
        return request_samples(recorder);
    struct batch batch = intake_take(recorder->intake);
    AUTO_WRITER struct writer samples = batch.samples;
    if (samples.failed)
        return &error_no_memory;
    recorder->profile->cpu_nanoseconds = batch.cpu_nanoseconds;
    recorder->profile->dropped = batch.dropped;
    recorder->profile->clock_refusal = batch.refusal;
    // Whatever code these samples were in has its record by now.
    if (samples.size > 0)
        TRY(catch_up_with_process(recorder));
    for (size_t offset = 0; offset < samples.size;) {
        const struct sample *sample = (const struct sample *)(samples.data + offset);
        TRY(take_sample(recorder, sample));
        offset += sample->size;
    }
    recorder->ring->unwound = batch.position;
    return NULL;
}
