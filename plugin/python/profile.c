// GDB's one profile. A thread of our own collects the samples while GDB waits for the program.
#include "plugin/python/binding.h"

#include <stdatomic.h>

#include "jit/base/thread.h"
#include "plugin/analysis/profile/recorder.h"
#include "plugin/analysis/profile/report.h"

static struct {
    pthread_mutex_t lock; // of the profile, the recorder and the failure
    struct profile profile;
    struct recorder *recorder;
    struct error *failure;
    pid_t process;
    pthread_t thread;
    atomic_bool should_stop;
} state = {PTHREAD_MUTEX_INITIALIZER};

static void lock_and_collect(void)
{
    pthread_mutex_lock(&state.lock);
    if (state.recorder && !state.failure)
        state.failure = recorder_collect(state.recorder);
}

static void lock_and_update(void)
{
    lock_and_collect();
    if (state.recorder && !state.failure)
        state.failure = recorder_flush(state.recorder);
}

static void *collect_until_stopped(void *unused)
{
    while (!state.should_stop) {
        recorder_pause(state.recorder);
        lock_and_collect();
        pthread_mutex_unlock(&state.lock);
    }
    return unused;
}

static void stop(void)
{
    if (!state.recorder)
        return;
    state.should_stop = true;
    pthread_join(state.thread, NULL);
    lock_and_update();
    pthread_mutex_unlock(&state.lock);
    recorder_destroy(state.recorder);
    state.recorder = NULL;
}

BINDING(profile_stop)
{
    TRY(call_parse(call, ""));
    stop();
    return NULL;
}

BINDING(profile_start)
{
    int process;
    long rate;
    TRY(call_parse(call, "il", &process, &rate));
    stop();
    profile_deinit(&state.profile);
    error_destroy(state.failure);
    state.failure = NULL;
    state.should_stop = false;
    state.process = process;
    TRY(recorder_create(process, rate, &state.profile, &state.recorder));
    // At once, if it can be, so that the sampling starts when the program resumes.
    state.failure = recorder_collect(state.recorder);

    struct error *error = thread_start_without_signals(&state.thread, collect_until_stopped, NULL);
    if (error) {
        recorder_destroy(state.recorder);
        state.recorder = NULL;
    }
    return error;
}

static struct error *write_report(struct call *call, const char *form, unsigned rows)
{
    if (state.failure)
        return error_create("The profile is incomplete: %s", state.failure->message);
    struct ranking ranking;
    TRY(ranking_create(&state.profile, &call->arena, &ranking));
    if (strcmp(form, "json") == 0) {
        profile_write_json(&ranking, &call->result);
        return NULL;
    }
    AUTO_WRITER struct writer text = {0};
    if (strcmp(form, "folded") == 0)
        TRY(profile_write_folded(&state.profile, &text));
    else if (strcmp(form, "svg") == 0)
        TRY(profile_write_flame_graph(&state.profile, "jit profile", &text));
    else
        profile_write_text(&ranking, rows, &text);
    const char *string = writer_as_string(&text);
    json_string(&call->result, NULL, string);
    return string ? NULL : &error_no_memory;
}

BINDING(profile_report)
{
    const char *form;
    unsigned rows;
    TRY(call_parse(call, "sI", &form, &rows));
    lock_and_update();
    struct error *error = write_report(call, form, rows);
    pthread_mutex_unlock(&state.lock);
    return error;
}

// The percentage of all sampled time at each address of a range that has any.
BINDING(profile_shares)
{
    int process;
    unsigned long long start;
    unsigned long long size;
    TRY(call_parse(call, "iKK", &process, &start, &size));
    lock_and_update();
    const struct map *instructions = &state.profile.instructions;
    json_begin_array(&call->result, NULL);
    for (size_t index = 0; process == state.process && index < instructions->capacity; index++) {
        const struct map_entry *entry = &instructions->entries[index];
        if (!entry->key || entry->key - start >= size)
            continue;
        json_begin_array(&call->result, NULL);
        json_unsigned(&call->result, NULL, entry->key);
        json_double(&call->result, NULL, profile_percent(&state.profile, entry->value));
        json_end_array(&call->result);
    }
    json_end_array(&call->result);
    pthread_mutex_unlock(&state.lock);
    return NULL;
}
