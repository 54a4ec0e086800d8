#include "plugin/cli/launch.h"

static struct error *report_inlines(struct invocation *invocation)
{
    struct launch launch;
    TRY(launch_prepare(invocation, LAUNCH_OPTIMIZED, &launch));
    return launch_report(invocation, &launch);
}

const struct subcommand inlines_subcommand = {
    .name = "inlines",
    .usage = "[--mode MODE] [--all] [--json] [--html FILE] [-o FILE] [--expect FILE] -- COMMAND",
    .summary = "run a program and report what the JIT inlined, and why not",
    .details =
        "Runs the program to its end, or until Ctrl-C, and reports each call that the JIT weighed\n"
        "in your own assemblies. Refused AggressiveInlining and spent budgets come first.\n"
        "\n"
        "A file of expectations has one a line, and '#' starts a comment:\n"
        "  CALLEE is inlined into CALLER\n"
        "  CALLEE is never inlined [into CALLER]\n"
        "  CALLEE is always inlined\n"
        "The exit status is 1 if one is unmet, as it is for a method that was never compiled.",
    .options =
        (const struct subcommand_option[]){
            MODE_OPTION("optimized"),
            {"--all", NULL, "also report the calls inside the framework"},
            JSON_OPTION,
            {"--html", "FILE", "write a page with the source, each call marked, and the trees"},
            OUTPUT_OPTION,
            {"--expect", "FILE", "check the expectations in FILE"},
            {0},
        },
    .takes_command = true,
    .run = report_inlines,
};
