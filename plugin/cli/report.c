#include "plugin/cli/late_load.h"
#include "plugin/cli/launch.h"

static struct error *report(struct invocation *invocation)
{
    const char *process = invocation_option(invocation, "--pid");
    if (!process == !invocation->operands.count)
        return error_create("name either cores or --pid; see 'jitlens report --help'");
    if (process)
        TRY(ensure_library_in(invocation->arena, process));
    return launch_report(invocation, NULL);
}

const struct subcommand report_subcommand = {
    .name = "report",
    .usage = "[--json] [-o FILE] CORE... | --pid PID",
    .summary = "print every thread's logical stack, from cores or a running process",
    .details =
        "Prints the signal or exception, the failing thread, and then the others, with equal\n"
        "stacks folded. The signature is the same for the same crash, and several cores are\n"
        "grouped by it. With --json, each core is one line. A process stands still while its\n"
        "stacks are read; see 'jitlens attach --help' for one that lacks the library.",
    .options =
        (const struct subcommand_option[]){
            {"--pid", "PID", "report on a running process"},
            JSON_OPTION,
            OUTPUT_OPTION,
            {0},
        },
    .run = report,
};
