// A subcommand of the launcher is a table of options and one function. Parsing, `--help` and shell
// completion follow from the table.
#pragma once

#include <stdbool.h>

#include "jit/base/arena.h"

enum exit_status {
    EXIT_FINE,
    EXIT_DIFFERENCE, // or an unmet expectation
    EXIT_TROUBLE,    // the job could not be done
};

typedef ARRAY(const char *) words;

struct subcommand_option {
    const char *name;     // "--mode"
    const char *argument; // "MODE"; NULL for a flag
    const char *help;
};

#define MODE_OPTION(fallback)                                                                      \
    {                                                                                              \
        "--mode", "MODE", "default, optimized or unoptimized (without it: " fallback ")"           \
    }
#define JSON_OPTION                                                                                \
    {                                                                                              \
        "--json", NULL, "print one JSON object instead of text"                                    \
    }
#define OUTPUT_OPTION                                                                              \
    {                                                                                              \
        "-o", "FILE", "write the report to FILE"                                                   \
    }

struct given_option {
    const struct subcommand_option *option;
    const char *value; // "" for a flag
};

struct invocation {
    struct arena *arena; // under `arena_guard`, so its allocations need no check
    const struct subcommand *subcommand;
    ARRAY(struct given_option) options;
    words operands; // the other words before "--", GDB's options among them
    words command;  // the program to start and its arguments
    int status;     // for the subcommand to set; an error makes it EXIT_TROUBLE
};

struct subcommand {
    const char *name;
    const char *usage;                       // what follows the name
    const char *summary;                     // one line
    const char *details;                     // for `--help`
    const struct subcommand_option *options; // ends with a zeroed one
    bool takes_command;
    bool takes_gdb_options;
    struct error *(*run)(struct invocation *invocation);
};

// Fills `options`, `operands` and `command` from the NULL-terminated words after the name.
struct error *invocation_parse(struct invocation *invocation, char **arguments);

// The last value given to an option; NULL when it is absent.
const char *invocation_option(const struct invocation *invocation, const char *name);

void words_add(struct arena *arena, words *list, const char *word);
void words_extend(struct arena *arena, words *list, const words *more);

// Replaces this process, so it returns only on failure.
struct error *words_execute(struct arena *arena, words *list);
