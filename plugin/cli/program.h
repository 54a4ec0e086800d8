// From the COMMAND that the user typed to the words that start it, and the runtime that it uses.
#pragma once

#include "plugin/cli/subcommand.h"
#include "plugin/launch/environment.h"

struct program {
    words command; // the first is the path of an ELF executable, as GDB needs it
    enum launch_runtime runtime;
};

// Fails with the reason if the command is plainly not .NET, or needs an unsupported runtime.
struct error *program_identify(struct arena *arena, const words *command, struct program *program);
