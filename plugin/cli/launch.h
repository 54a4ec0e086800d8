// The two ways in which subcommands start things: the program itself, or GDB with the plugin.
#pragma once

#include "plugin/cli/program.h"

struct launch {
    enum launch_mode mode;
    struct program program;
    launch_variables variables;
};

// Reads `--mode`. `launch->program` is the caller's to fill, or to leave zeroed for any program.
struct error *launch_plan(const struct invocation *invocation, enum launch_mode fallback,
                          struct launch *launch);

// Identifies the invocation's COMMAND, then plans its launch.
struct error *launch_prepare(const struct invocation *invocation, enum launch_mode fallback,
                             struct launch *launch);

// The functions below replace this process, so they return only on failure.

// The program with the library and no debugger.
struct error *launch_program(struct arena *arena, struct launch *launch);

// GDB with the plugin and `options`. Given a `launch`, it is ready to run that program.
struct error *launch_gdb(struct arena *arena, const words *options, const struct launch *launch);

// A GDB with no interaction, which calls `main` of gdbscripts/jitlens/reports/SUBCOMMAND.py with
// the invocation's options and operands, and exits with its result. `launch` may be NULL.
struct error *launch_report(const struct invocation *invocation, const struct launch *launch);
