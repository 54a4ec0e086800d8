// What a core file says of its process before GDB opens it.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/reader.h"

struct core_file {
    const char *executable; // NULL when the core does not name it; borrowed from the file
    uint32_t process;
    uint32_t signal;        // zero when no signal ended the process
    uint32_t signal_thread; // the LWP that took it
    bool maps_library;      // libjitlens.so
    uint64_t full_size;     // what its headers promise, which a truncated file falls short of
};

// The error's message says what the file is instead, as in "is not a core file".
struct error *core_file_parse(struct bytes file, struct core_file *core);
