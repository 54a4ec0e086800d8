// Walks the stacks of a live process without a debugger: managed frames by their records, native
// ones by their files' call-frame information. It never guesses: a frame is right, or it stops.
#pragma once

#include <sys/types.h>

#include "plugin/analysis/unwind/stubs.h"

struct unwinder;

struct error *unwinder_create(pid_t process, struct target *target, struct unwinder **unwinder);
void unwinder_destroy(struct unwinder *unwinder);

// Call it now and then, as the process may have freed code or loaded a library.
void unwinder_refresh(struct unwinder *unwinder);

// The stack as it was, while the thread runs on.
struct stack_copy {
    uint64_t address;
    struct bytes bytes;
    struct hijack_source hijack;
};

// For code that has no record. The strings live as long as the unwinder.
struct code_name {
    const char *function; // may be NULL
    const char *library;  // its file's name; NULL for a stub
};

enum unwind_result {
    UNWIND_CALLER, // `frame` is now that of the caller
    UNWIND_THREAD_START,
    UNWIND_LOST,
};

// `name` is that of the frame that was passed in.
enum unwind_result unwinder_step(struct unwinder *unwinder, const struct stack_copy *stack,
                                 struct machine_frame *frame, struct code_name *name);
