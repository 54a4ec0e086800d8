#include "plugin/cli/launch.h"

static struct error *run(struct invocation *invocation)
{
    struct launch launch;
    TRY(launch_prepare(invocation, LAUNCH_DEFAULT, &launch));
    return launch_gdb(invocation->arena, &invocation->operands, &launch);
}

const struct subcommand run_subcommand = {
    .name = "run",
    .usage = "[--mode MODE] [GDB-OPTIONS] -- COMMAND",
    .summary = "start GDB with the plugin, ready to run a program",
    .details =
        "Starts GDB with the plugin, ready for 'run', and exits as GDB does. GDB's own options\n"
        "(-batch, -ex, -x, -tui ...) pass through. The runtime's write-xor-execute protection\n"
        "is off, so that GDB can insert breakpoints.",
    .options = (const struct subcommand_option[]){MODE_OPTION("default"), {0}},
    .takes_command = true,
    .takes_gdb_options = true,
    .run = run,
};
