#include <stdio.h>
#include <string.h>

#include "plugin/cli/launch.h"

// In the form that a shell and systemd's EnvironmentFile both read: quoted only if it must be.
static void print_variable(const struct launch_variable *variable)
{
    const char *value = variable->value;
    bool needs_quotes = strpbrk(value, " \t\n\"'\\$`;&|<>()*?[]#~!");
    printf("%s=%s", variable->name, needs_quotes ? "\"" : "");
    for (; *value; value++)
        printf("%s%c", strchr("\"\\$`", *value) ? "\\" : "", *value);
    puts(needs_quotes ? "\"" : "");
}

static struct error *execute(struct invocation *invocation)
{
    struct launch launch = {0};
    bool prints = invocation_option(invocation, "--print-env");
    if (prints && invocation->command.count == 0)
        TRY(launch_plan(invocation, LAUNCH_DEFAULT, &launch));
    else
        TRY(launch_prepare(invocation, LAUNCH_DEFAULT, &launch));
    if (!prints)
        return launch_program(invocation->arena, &launch);
    for (uint32_t index = 0; index < launch.variables.count; index++)
        print_variable(&launch.variables.items[index]);
    return NULL;
}

const struct subcommand exec_subcommand = {
    .name = "exec",
    .usage = "[--mode MODE] [--print-env] -- COMMAND",
    .summary = "run a program with the library, for a later attach or core",
    .details =
        "Runs the program with the library and no debugger, and exits as the program does. Its\n"
        "cores, and a later 'jitlens attach', then show the true stacks.",
    .options =
        (const struct subcommand_option[]){
            MODE_OPTION("default"),
            {"--print-env", NULL, "only print the variables, for a systemd unit or a container"},
            {0},
        },
    .takes_command = true,
    .run = execute,
};
