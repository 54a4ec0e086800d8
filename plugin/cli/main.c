// The jitlens launcher: picks a subcommand, and prints help and errors.
#include <stdio.h>
#include <string.h>

#include "jit/base/memory.h"
#include "plugin/cli/subcommand.h"

extern const struct subcommand run_subcommand;
extern const struct subcommand exec_subcommand;
extern const struct subcommand attach_subcommand;
extern const struct subcommand core_subcommand;
extern const struct subcommand report_subcommand;
extern const struct subcommand compare_subcommand;
extern const struct subcommand inlines_subcommand;
extern const struct subcommand profile_subcommand;

static const struct subcommand *const subcommands[] = {
    &run_subcommand,    &exec_subcommand,    &attach_subcommand,  &core_subcommand,
    &report_subcommand, &compare_subcommand, &inlines_subcommand, &profile_subcommand,
};

struct launcher {
    char **arguments;
    struct invocation invocation;
};

static void print_overview(FILE *stream)
{
    fputs("Usage: jitlens SUBCOMMAND [OPTIONS] [-- COMMAND]\n\n"
          "True stacks and inline decisions of optimized .NET code, in GDB.\n\nSubcommands:\n",
          stream);
    for (size_t index = 0; index < COUNT_OF(subcommands); index++)
        fprintf(stream, "  %-9s %s\n", subcommands[index]->name, subcommands[index]->summary);
    fputs("\nCOMMAND is what you would type: 'dotnet app.dll ARGS', an apphost, 'mono app.exe',\n"
          "or a bare app.dll. JITLENS_GDB names another GDB.\n"
          "See 'jitlens SUBCOMMAND --help', and 'help jit' in GDB.\n",
          stream);
}

static void print_help(struct arena *arena, const struct subcommand *subcommand)
{
    printf("Usage: jitlens %s %s\n\n%s\n", subcommand->name, subcommand->usage,
           subcommand->details);
    if (subcommand->options)
        puts("\nOptions:");
    for (const struct subcommand_option *option = subcommand->options; option && option->name;
         option++)
        printf("  %-20s  %s\n",
               arena_format(arena, "%s %s", option->name, option->argument ? option->argument : ""),
               option->help);
}

static bool asks_for_help(const char *word)
{
    return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

static struct error *dispatch(void *context)
{
    struct launcher *launcher = context;
    struct invocation *invocation = &launcher->invocation;
    char **arguments = launcher->arguments;
    bool wants_help = asks_for_help(*arguments) || strcmp(*arguments, "help") == 0;
    if (wants_help && !*++arguments) {
        print_overview(stdout);
        return NULL;
    }
    if (strcmp(*arguments, "--version") == 0) {
        puts("jitlens " JITLENS_VERSION);
        return NULL;
    }
    for (size_t index = 0; index < COUNT_OF(subcommands); index++)
        if (strcmp(*arguments, subcommands[index]->name) == 0)
            invocation->subcommand = subcommands[index];
    if (!invocation->subcommand)
        return error_create("there is no subcommand '%s'; see 'jitlens --help'", *arguments);
    if (wants_help || asks_for_help(arguments[1])) {
        print_help(invocation->arena, invocation->subcommand);
        return NULL;
    }
    TRY(invocation_parse(invocation, arguments + 1));
    return invocation->subcommand->run(invocation);
}

int main(int count, char **arguments)
{
    if (count < 2) {
        print_overview(stderr);
        return EXIT_TROUBLE;
    }
    AUTO_ARENA struct arena arena = {0};
    struct launcher launcher = {arguments + 1, {.arena = &arena}};
    struct error *error = arena_guard(&arena, dispatch, &launcher);
    if (!error)
        return launcher.invocation.status;
    fprintf(stderr, "jitlens: %s\n", error->message);
    error_destroy(error);
    return EXIT_TROUBLE;
}
