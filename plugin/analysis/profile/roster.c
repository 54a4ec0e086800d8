#include "plugin/analysis/profile/roster.h"

#include <linux/futex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    COST_RATIO = 50, // looking may take one part in this many of the time
};

struct roster roster_open(pid_t process)
{
    char path[sizeof("/proc/-2147483648/task")];
    snprintf(path, sizeof(path), "/proc/%d/task", process);
    return (struct roster){opendir(path)};
}

void roster_close(struct roster *roster)
{
    if (roster->tasks)
        closedir(roster->tasks);
    *roster = (struct roster){0};
}

void roster_announce(struct sample_ring *ring)
{
    ring->changes++;
    syscall(SYS_futex, &ring->changes, FUTEX_WAKE, 1);
}

void roster_update(struct roster *roster, struct sample_ring *ring)
{
    uint64_t now = read_clock(CLOCK_MONOTONIC);
    if (!roster->tasks || now < roster->next_look)
        return;
    uint64_t started = read_clock(CLOCK_THREAD_CPUTIME_ID);
    rewinddir(roster->tasks);
    uint32_t count = 0;
    bool has_changed = false;
    for (const struct dirent *task;
         count < SAMPLED_THREAD_LIMIT && (task = readdir(roster->tasks));) {
        pid_t thread = (pid_t)strtol(task->d_name, NULL, 10);
        if (thread > 0)
            has_changed |= atomic_exchange(&ring->threads[count++], thread) != thread;
    }
    has_changed |= atomic_exchange(&ring->thread_count, count) != count;
    if (has_changed)
        roster_announce(ring);
    roster->next_look = now + (read_clock(CLOCK_THREAD_CPUTIME_ID) - started) * COST_RATIO;
}
