// The runtime's own list of all the code that exists, which it sends at the end of a trace.
#pragma once

#include <sys/types.h>

#include "jit/base/error.h"
#include "jit/base/writer.h"

// How the payload of MethodDCEndVerbose starts (ClrEtwAll.man).
struct __attribute__((packed)) rundown_method {
    uint64_t handle;
    uint64_t module;
    uint64_t start;
    uint32_t size;
    uint32_t token;
    uint32_t flags;
};

enum {
    RUNDOWN_IS_DYNAMIC = 0x01,
    RUNDOWN_IS_GENERIC = 0x02,
    RUNDOWN_IS_JITTED = 0x08,
    RUNDOWN_IS_HELPER = 0x10,
    RUNDOWN_TIER_SHIFT = 7,
    RUNDOWN_TIER_MASK = 0x7,
};

// Both append a `struct rundown_method` for each body of code, also those before an error.
struct error *rundown_request(pid_t process, struct writer *methods);
struct error *rundown_parse(struct bytes trace, struct writer *methods);
