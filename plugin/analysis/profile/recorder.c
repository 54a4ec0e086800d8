#include "plugin/analysis/profile/recorder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "jit/agent/sample_ring.h"
#include "jit/base/memory.h"
#include "plugin/analysis/profile/backlog.h"
#include "plugin/inference/inference.h"
#include "plugin/target/process.h"

enum {
    NANOSECONDS_PER_SECOND = 1000000000,
    EAGER_PAUSE = NANOSECONDS_PER_SECOND / 1000, // while a program starts
    EAGER_ATTEMPTS = 1000,
    COLLECTING_PAUSE = NANOSECONDS_PER_SECOND / 50,
    ASIDE_LIMIT = 256 << 20,
    BACKLOG_FRAME_LIMIT = 1 << 19,
};

struct recorder {
    pid_t process;
    struct profile *profile;
    int descriptor;
    struct sample_ring *ring;
    uint64_t tail; // the ring's own is within the program's reach
    uint32_t attempts;
    struct target *target;
    struct unwinder *unwinder;
    struct inference *inference;
    struct backlog backlog;
    struct writer aside; // each sample after its size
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
    recorder->ring->period_nanoseconds = profile->period_nanoseconds;
    recorder->ring->state = SAMPLER_REQUESTED;
    *result = recorder;
    return NULL;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    if (recorder->ring) {
        recorder->ring->state = SAMPLER_STOPPED;
        munmap(recorder->ring, sizeof(*recorder->ring));
    }
    if (recorder->descriptor >= 0)
        close(recorder->descriptor);
    inference_destroy(recorder->inference);
    unwinder_destroy(recorder->unwinder);
    if (recorder->target)
        target_destroy(recorder->target);
    backlog_deinit(&recorder->backlog);
    writer_deinit(&recorder->aside);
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
static pid_t find_sampler_thread(pid_t process)
{
    AUTO_ARENA struct arena arena = {0};
    const char *folder = arena_format(&arena, "/proc/%d/task", process);
    DIR *tasks = folder ? opendir(folder) : NULL;
    pid_t found = 0;
    for (const struct dirent *task; tasks && !found && (task = readdir(tasks));) {
        const char *path = arena_format(&arena, "%s/%s/comm", folder, task->d_name);
        FILE *file = path ? fopen(path, "re") : NULL;
        if (!file)
            continue;
        char name[sizeof(SAMPLER_THREAD_NAME)];
        if (fgets(name, sizeof(name), file) && strcmp(name, SAMPLER_THREAD_NAME) == 0)
            found = (pid_t)strtol(task->d_name, NULL, 10);
        fclose(file);
    }
    if (tasks)
        closedir(tasks);
    return found;
}

static struct error *request_samples(struct recorder *recorder)
{
    recorder->attempts++;
    pid_t thread = find_sampler_thread(recorder->process);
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

// NULL if the next sample is not complete yet, or makes no sense.
static const struct sample *next_sample(struct recorder *recorder, uint64_t *size)
{
    const struct sample *sample = sample_ring_at(recorder->ring, recorder->tail);
    if (sample->seal != ~recorder->tail)
        return NULL;
    *size = sample->size;
    return *size - sizeof(*sample) <= SAMPLE_STACK_LIMIT && *size % STACK_SLOT_SIZE == 0 ? sample
                                                                                         : NULL;
}

// A flush can take seconds, in which nothing can be unwound and the ring would fill.
static void set_samples_aside(void *context)
{
    struct recorder *recorder = context;
    uint64_t size;
    for (const struct sample *sample;
         recorder->aside.size < ASIDE_LIMIT && (sample = next_sample(recorder, &size));) {
        writer_u64(&recorder->aside, size);
        writer_bytes(&recorder->aside, sample, size);
        recorder->ring->tail = recorder->tail += size;
    }
}

struct error *recorder_flush(struct recorder *recorder)
{
    return backlog_flush(&recorder->backlog, recorder->target, recorder->inference,
                         recorder->profile, set_samples_aside, recorder);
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

static struct error *take_sample(struct recorder *recorder, const struct sample *sample,
                                 uint64_t size)
{
    uint32_t path[PROBE_PATH_LENGTH] = {0};
    struct raw_sample raw = {
        .frame.is_interrupted = true,
        .stack = {sample->registers[DWARF_RSP] - RED_ZONE_SIZE,
                  {sample->stack, MIN(sample->stack_size, size - sizeof(*sample))},
                  {sample->thread_pointer, sample->probed, path}},
        .periods = sample->periods,
    };
    memcpy(raw.frame.registers, sample->registers, sizeof(raw.frame.registers));
    TRY(backlog_add(&recorder->backlog, recorder->target, recorder->unwinder, &raw));
    for (int step = 0; path[PROBE_PATH_LENGTH - 1] && step < PROBE_PATH_LENGTH; step++)
        recorder->ring->probe_path[step] = path[step];
    return NULL;
}

static struct error *take_samples_set_aside(struct recorder *recorder)
{
    AUTO_WRITER struct writer aside = recorder->aside;
    recorder->aside = (struct writer){0};
    if (aside.failed)
        return &error_no_memory;
    struct reader reader = reader_at((struct bytes){aside.data, aside.size}, 0);
    while (reader_remaining(&reader) > 0) {
        uint64_t size = reader_u64(&reader);
        TRY(take_sample(recorder, (const struct sample *)reader_bytes(&reader, size).data, size));
    }
    return NULL;
}

struct error *recorder_collect(struct recorder *recorder)
{
    if (!recorder->target)
        return request_samples(recorder);
    struct sample_ring *ring = recorder->ring;
    recorder->profile->cpu_nanoseconds = ring->cpu_nanoseconds;
    recorder->profile->dropped = ring->dropped;
    // Whatever code these samples were in has its record by now.
    uint64_t head = ring->head;
    if (recorder->tail < head || recorder->aside.size > 0)
        TRY(catch_up_with_process(recorder));
    TRY(take_samples_set_aside(recorder));
    uint64_t size;
    for (const struct sample *sample;
         recorder->tail < head && (sample = next_sample(recorder, &size));) {
        TRY(take_sample(recorder, sample, size));
        ring->tail = recorder->tail += size;
    }
    return NULL;
}
