#include "plugin/cli/launch.h"

#include <stdlib.h>
#include <unistd.h>

#include "jit/base/memory.h"
#include "plugin/analysis/json.h"
#include "plugin/cli/files.h"

struct error *launch_plan(const struct invocation *invocation, enum launch_mode fallback,
                          struct launch *launch)
{
    const char *mode = invocation_option(invocation, "--mode");
    launch->mode = fallback;
    if (mode)
        TRY(launch_mode_parse(mode, &launch->mode));
    struct launch_settings settings = {
        .mode = launch->mode, .runtime = launch->program.runtime, .inherited = environ};
    TRY(find_own_file(invocation->arena, LIBRARY_FILE, &settings.library));
    return launch_environment(invocation->arena, &settings, &launch->variables);
}

struct error *launch_prepare(const struct invocation *invocation, enum launch_mode fallback,
                             struct launch *launch)
{
    TRY(program_identify(invocation->arena, &invocation->command, &launch->program));
    return launch_plan(invocation, fallback, launch);
}

struct error *launch_program(struct arena *arena, struct launch *launch)
{
    for (uint32_t index = 0; index < launch->variables.count; index++) {
        const struct launch_variable *variable = &launch->variables.items[index];
        if (setenv(variable->name, variable->value, true) != 0)
            return &error_no_memory;
    }
    return words_execute(arena, &launch->program.command);
}

// The plugin, not the launcher, sets the program's environment, just as in a plain GDB.
struct error *launch_gdb(struct arena *arena, const words *options, const struct launch *launch)
{
    const char *chosen = getenv("JITLENS_GDB");
    const char *gdb = find_executable(arena, chosen && *chosen ? chosen : "gdb");
    if (!gdb && chosen && *chosen)
        return error_create("JITLENS_GDB names %s, which is not an executable", chosen);
    if (!gdb)
        return error_create("GDB is not on PATH: install it, or name it in JITLENS_GDB");
    const char *plugin;
    TRY(find_own_file(arena, PLUGIN_FILE, &plugin));
    words line = {0};
    const char *start[] = {gdb, "-q", "-ix", plugin};
    words_extend(arena, &line, &(words){start, COUNT_OF(start)});
    if (launch) {
        words_add(arena, &line, "-iex");
        words_add(arena, &line,
                  arena_format(arena, "jit mode %s", launch_mode_names[launch->mode]));
    }
    words_extend(arena, &line, options);
    if (launch) {
        words_add(arena, &line, "--args");
        words_extend(arena, &line, &launch->program.command);
    }
    return words_execute(arena, &line);
}

static void write_request(struct json *json, const struct invocation *invocation,
                          const struct launch *launch)
{
    json_begin_object(json, NULL);
    json_string(json, "subcommand", invocation->subcommand->name);
    json_string(json, "mode", launch ? launch_mode_names[launch->mode] : NULL);
    json_begin_array(json, "options");
    for (uint32_t index = 0; index < invocation->options.count; index++) {
        json_begin_array(json, NULL);
        json_string(json, NULL, invocation->options.items[index].option->name);
        json_string(json, NULL, invocation->options.items[index].value);
        json_end_array(json);
    }
    json_end_array(json);
    json_begin_array(json, "operands");
    for (uint32_t index = 0; index < invocation->operands.count; index++)
        json_string(json, NULL, invocation->operands.items[index]);
    json_end_array(json);
    json_end_object(json);
}

// The request travels in the environment, so that none of the user's text becomes a command.
struct error *launch_report(const struct invocation *invocation, const struct launch *launch)
{
    AUTO_JSON struct json json = {0};
    write_request(&json, invocation, launch);
    const char *request = writer_as_string(&json.text);
    if (!request || setenv("JITLENS_REQUEST", request, true) != 0)
        return &error_no_memory;
    // The last command is reached only if the plugin could not load.
    const char *options[] = {
        "-nx", "-batch", "-ex", "python import jitlens.batch; jitlens.batch.main()",
        "-ex", "quit 2",
    };
    return launch_gdb(invocation->arena, &(words){options, COUNT_OF(options)}, launch);
}
