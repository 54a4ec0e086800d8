// A process that runs on, read without ptrace.
#pragma once

#include <sys/types.h>

#include "plugin/target/target.h"

struct target_memory process_memory(pid_t process);

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    bool is_executable;
    bool is_writable;
    const char *path; // as in /proc/PID/maps; "" when anonymous
};

struct mapping_list {
    const struct mapping *items; // by address
    uint32_t count;
};

struct error *process_mappings(pid_t process, struct arena *arena, struct mapping_list *mappings);

// The address of the store, or zero.
uint64_t process_find_store(pid_t process, struct mapping_list mappings);

// Fails if the library is not loaded in the process.
struct error *process_open_target(pid_t process, struct target **target);
