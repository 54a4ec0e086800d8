#include "plugin/cli/subcommand.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

void words_add(struct arena *arena, words *list, const char *word)
{
    *ARRAY_PUSH(arena, list) = word;
}

void words_extend(struct arena *arena, words *list, const words *more)
{
    for (uint32_t index = 0; index < more->count; index++)
        words_add(arena, list, more->items[index]);
}

struct error *words_execute(struct arena *arena, words *list)
{
    words_add(arena, list, NULL);
    execvp(list->items[0], (char *const *)list->items);
    return error_create("cannot start %s: %s", list->items[0], strerror(errno));
}

// Matches "--name" and "--name=value".
static const struct subcommand_option *find_option(const struct subcommand *subcommand,
                                                   const char *word)
{
    size_t length = strcspn(word, "=");
    for (const struct subcommand_option *option = subcommand->options; option && option->name;
         option++)
        if (strlen(option->name) == length && strncmp(option->name, word, length) == 0)
            return option;
    return NULL;
}

static struct error *take_option(struct invocation *invocation,
                                 const struct subcommand_option *option, char ***cursor)
{
    const char *value = strchr(**cursor, '=');
    if (value && !option->argument)
        return error_create("%s takes no value", option->name);
    if (value)
        value++;
    else
        value = option->argument ? *++*cursor : "";
    if (option->argument && (!value || !*value || strcmp(value, "--") == 0))
        return error_create("%s needs a %s", option->name, option->argument);
    *ARRAY_PUSH(invocation->arena, &invocation->options) = (struct given_option){option, value};
    return NULL;
}

struct error *invocation_parse(struct invocation *invocation, char **arguments)
{
    const struct subcommand *subcommand = invocation->subcommand;
    for (; *arguments; arguments++) {
        const char *word = *arguments;
        const struct subcommand_option *option = find_option(subcommand, word);
        if (strcmp(word, "--") == 0) {
            arguments++;
            break;
        }
        // After an option of GDB's, a plain word may be that option's value.
        if (word[0] != '-' && subcommand->takes_command && invocation->operands.count == 0)
            break;
        if (option)
            TRY(take_option(invocation, option, &arguments));
        else if (word[0] == '-' && !subcommand->takes_gdb_options)
            return error_create("there is no option %s; see 'jitlens %s --help'", word,
                                subcommand->name);
        else
            words_add(invocation->arena, &invocation->operands, word);
    }
    words *rest = subcommand->takes_command ? &invocation->command : &invocation->operands;
    for (; *arguments; arguments++)
        words_add(invocation->arena, rest, *arguments);
    return NULL;
}

const char *invocation_option(const struct invocation *invocation, const char *name)
{
    for (uint32_t index = invocation->options.count; index-- > 0;)
        if (strcmp(invocation->options.items[index].option->name, name) == 0)
            return invocation->options.items[index].value;
    return NULL;
}
