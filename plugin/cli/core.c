#include <stdlib.h>

#include "plugin/cli/launch.h"

// The path travels in the environment, so that it never becomes part of a command.
static struct error *open_core(struct invocation *invocation)
{
    const words *operands = &invocation->operands;
    if (!operands->count || operands->items[0][0] == '-')
        return error_create("name a core first; see 'jitlens core --help'");
    if (setenv("JITLENS_CORE", operands->items[0], true) != 0)
        return &error_no_memory;
    words options = {0};
    words_add(invocation->arena, &options, "-ex");
    words_add(invocation->arena, &options,
              "python __import__('jitlens.postmortem.opening').postmortem.opening.open_for_user()");
    words_extend(invocation->arena, &options, &(words){operands->items + 1, operands->count - 1});
    return launch_gdb(invocation->arena, &options, NULL);
}

const struct subcommand core_subcommand = {
    .name = "core",
    .usage = "CORE [GDB-OPTIONS]",
    .summary = "start GDB with the plugin on a core",
    .details =
        "Opens a core from the kernel, gcore or createdump, of a program that had the library\n"
        "(see 'jitlens exec'). Finds the executable by itself, and needs none of the\n"
        "program's assemblies or PDBs. For a core from another machine or a container, add\n"
        "-iex 'set sysroot DIR' with a copy of its native libraries.",
    .takes_gdb_options = true,
    .run = open_core,
};
