#include "jit/metadata/generated_names.h"

#include <ctype.h>
#include <stdio.h>

enum {
    DECIMAL = 10,
    MOST_GENERATIONS = 16, // a lambda in a local function in ...
};

static bool skip_prefix(struct word *word, const char *prefix)
{
    size_t size = strlen(prefix);
    if (word->size < size || memcmp(word->start, prefix, size) != 0)
        return false;
    *word = (struct word){word->start + size, word->size - size};
    return true;
}

// Splits `word` at the first `separator`: gives what is before it, and leaves what is after.
static struct word take_until(struct word *word, char separator)
{
    const char *found = memchr(word->start, separator, word->size);
    struct word before = {word->start, found ? (size_t)(found - word->start) : word->size};
    size_t taken = before.size + (found != NULL);
    *word = (struct word){word->start + taken, word->size - taken};
    return before;
}

// Splits "<origin>rest", where the origin may have brackets of its own.
static bool split_origin(struct word name, struct word *origin, struct word *rest)
{
    if (!skip_prefix(&name, "<"))
        return false;
    size_t depth = 1;
    for (size_t index = 0; index < name.size; index++) {
        depth += name.start[index] == '<';
        if (name.start[index] == '>' && --depth == 0) {
            *origin = (struct word){name.start, index};
            *rest = (struct word){name.start + index + 1, name.size - index - 1};
            return true;
        }
    }
    return false;
}

enum generated_type generated_type_classify(struct word name, struct word *origin)
{
    *origin = (struct word){name.start, 0};
    if (skip_prefix(&name, "_Closure$__"))
        return GENERATED_CLOSURE;
    if (skip_prefix(&name, "VB$StateMachine_")) {
        take_until(&name, '_');
        *origin = name;
        return GENERATED_STATE_MACHINE;
    }
    struct word rest;
    if (!split_origin(name, origin, &rest))
        return GENERATED_NONE;
    if (skip_prefix(&rest, "d") || skip_prefix(&rest, "c__Iterator") ||
        skip_prefix(&rest, "c__async"))
        return GENERATED_STATE_MACHINE;
    return skip_prefix(&rest, "c") ? GENERATED_CLOSURE : GENERATED_NONE;
}

struct word generated_type_as_written(struct word name)
{
    struct word file;
    struct word rest;
    if (!split_origin(name, &file, &rest) || !file.size || !skip_prefix(&rest, "F"))
        return name;
    take_until(&rest, '_'); // the checksum of the file's path
    return skip_prefix(&rest, "_") ? rest : name;
}

// The number that ends `word`. Compilers put the ordinal within the method there.
static unsigned last_number(struct word word)
{
    size_t index = word.size;
    while (index > 0 && isdigit((unsigned char)word.start[index - 1]))
        index--;
    unsigned number = 0;
    for (; index < word.size; index++)
        number = number * DECIMAL + (unsigned)(word.start[index] - '0');
    return number;
}

static void write_numbered(struct writer *text, const char *kind, unsigned number)
{
    char numbered[sizeof("finally#4294967295")];
    snprintf(numbered, sizeof(numbered), "%s#%u", kind, number);
    writer_text(text, numbered);
}

static void write_method(struct writer *text, struct word name, const char *generic_suffix,
                         unsigned generation)
{
    struct word origin = {0};
    struct word rest = name;
    bool is_wrapped = generation < MOST_GENERATIONS && split_origin(name, &origin, &rest);
    if (is_wrapped && rest.size == 1 && skip_prefix(&rest, "$")) { // top-level statements
        write_method(text, origin, generic_suffix, generation + 1);
        return;
    }
    bool is_local = is_wrapped && skip_prefix(&rest, "g__");
    bool is_finally =
        is_wrapped && (skip_prefix(&rest, "m__Finally") || skip_prefix(&rest, "__Finally"));
    bool is_lambda = is_wrapped ? skip_prefix(&rest, "b__") || skip_prefix(&rest, "m__")
                                : skip_prefix(&rest, "_Lambda$__");
    if (!is_local && !is_finally && !is_lambda) {
        writer_bytes(text, name.start, name.size);
        writer_text(text, generic_suffix);
        return;
    }
    if (origin.size) {
        write_method(text, origin, generic_suffix, generation + 1);
        writer_u8(text, '.');
    }
    if (is_local) {
        struct word local = take_until(&rest, '|');
        writer_bytes(text, local.start, local.size);
    } else if (is_finally) {
        write_numbered(text, "finally", last_number(rest));
    } else {
        write_numbered(text, "lambda", last_number(rest) + 1);
    }
    if (!origin.size)
        writer_text(text, generic_suffix);
}

void generated_write_method(struct writer *text, struct word name, const char *generic_suffix)
{
    write_method(text, name, generic_suffix, 0);
}
