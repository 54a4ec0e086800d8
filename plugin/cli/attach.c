#include "plugin/cli/late_load.h"
#include "plugin/cli/launch.h"

static struct error *attach(struct invocation *invocation)
{
    const words *operands = &invocation->operands;
    if (!operands->count)
        return error_create("name a process by its id; see 'jitlens attach --help'");
    TRY(ensure_library_in(invocation->arena, operands->items[0]));
    words options = {0};
    words_add(invocation->arena, &options, "-p");
    words_extend(invocation->arena, &options, operands);
    return launch_gdb(invocation->arena, &options, NULL);
}

const struct subcommand attach_subcommand = {
    .name = "attach",
    .usage = "PID [GDB-OPTIONS]",
    .summary = "start GDB with the plugin on a running process",
    .details =
        "If the process was not started with 'jitlens exec', asks CoreCLR to load the library,\n"
        "which then stays. Code compiled before that has names, lines and frames, but no\n"
        "decisions or variables, and its inlined frames are inferred from IL.",
    .takes_gdb_options = true,
    .run = attach,
};
