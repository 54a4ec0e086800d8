// The profiler's side of the sampler: asks a running process for samples, and adds them up.
#pragma once

#include <sys/types.h>

#include "plugin/analysis/profile/profile.h"

enum {
    DEFAULT_SAMPLE_RATE = 1000,
    HIGHEST_SAMPLE_RATE = 10000,
};

struct recorder;

// The process need not have loaded the library yet. `profile` must be empty, and outlive this.
struct error *recorder_create(pid_t process, long samples_per_second, struct profile *profile,
                              struct recorder **result);

// Stops the sampling.
void recorder_destroy(struct recorder *recorder);

// Fails unless the process has loaded the library already. Without it, collecting waits for that.
struct error *recorder_connect(struct recorder *recorder);

// Takes in the samples that are waiting. Call it again and again, with `recorder_pause` between.
struct error *recorder_collect(struct recorder *recorder);
void recorder_pause(const struct recorder *recorder);

// Brings the profile up to date with what has been collected. Needs no living process.
struct error *recorder_flush(struct recorder *recorder);

bool recorder_has_started(const struct recorder *recorder);
