#include "plugin/cli/launch.h"

static struct error *compare(struct invocation *invocation)
{
    struct launch launch;
    TRY(launch_prepare(invocation, LAUNCH_OPTIMIZED, &launch));
    return launch_report(invocation, &launch);
}

const struct subcommand compare_subcommand = {
    .name = "compare",
    .usage = "[OPTIONS] -- COMMAND",
    .summary = "run a program twice, optimized and not, and explain the difference",
    .details =
        "RUNS THE PROGRAM TWICE, optimized and then unoptimized, with the same arguments and\n"
        "standard input (none, if that is a terminal). Whatever it changes, it changes twice.\n"
        "It stops wherever the program looks at its own stack or throws, and reports the\n"
        "frames that optimization lost, their cure, and any change in output or exit status.\n"
        "Ctrl-C gives the report so far.\n"
        "Exit status: 0 for no difference, 1 for a difference, 2 if it could not finish.",
    .options =
        (const struct subcommand_option[]){
            {"--mode", "MODE", "optimized, or default for the runtime's own tiers"},
            {"--at", "LOCATION", "stop here instead, as for GDB's 'break'; may be repeated"},
            {"--framework", NULL, "count frames lost inside the framework too"},
            {"--max-stops", "COUNT", "stops at each location in each run (without it: 1000)"},
            {"--timeout", "SECONDS", "time limit of each run (without it: 600)"},
            JSON_OPTION,
            OUTPUT_OPTION,
            {0},
        },
    .takes_command = true,
    .run = compare,
};
