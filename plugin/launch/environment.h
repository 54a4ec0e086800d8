// The environment that makes a runtime load the library and compile in a given mode. The launcher
// and `jit mode` both take it from here.
#pragma once

#include <stdbool.h>

#include "jit/base/arena.h"

enum launch_mode {
    LAUNCH_DEFAULT,
    LAUNCH_OPTIMIZED,
    LAUNCH_UNOPTIMIZED,
    LAUNCH_MODE_COUNT
};

extern const char *const launch_mode_names[LAUNCH_MODE_COUNT];
struct error *launch_mode_parse(const char *name, enum launch_mode *mode);

// A runtime ignores the other's variables, so `LAUNCH_ANY_RUNTIME` is right when in doubt.
enum launch_runtime {
    LAUNCH_ANY_RUNTIME,
    LAUNCH_CORECLR,
    LAUNCH_MONO
};

struct launch_settings {
    const char *library; // the absolute path of libjitlens.so
    enum launch_mode mode;
    enum launch_runtime runtime;
    bool writable_code;     // turns write-xor-execute off, so that GDB can insert breakpoints
    char *const *inherited; // the program's environment without us, in the form of `environ`
};

struct launch_variable {
    const char *name;
    const char *value;
};

typedef ARRAY(struct launch_variable) launch_variables;

// The variables to set on top of `inherited`. Fails if that would keep the library from loading.
struct error *launch_environment(struct arena *arena, const struct launch_settings *settings,
                                 launch_variables *variables);
