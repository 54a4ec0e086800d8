// Tells the sampler which threads there are, so that the program spends no time looking for them.
#pragma once

#include <dirent.h>
#include <sys/types.h>

#include "jit/agent/sample_ring.h"

struct roster {
    DIR *tasks;
    uint64_t next_look; // on the monotonic clock
};

// A process that cannot be looked into has no threads.
struct roster roster_open(pid_t process);
void roster_close(struct roster *roster);

// Call it often: it skips its turn where there are too many threads for that.
void roster_update(struct roster *roster, struct sample_ring *ring);

// Makes the sampler look at the ring's state and threads.
void roster_announce(struct sample_ring *ring);
