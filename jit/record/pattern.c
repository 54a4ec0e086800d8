#include "jit/record/pattern.h"

#include <string.h>

#include "jit/base/memory.h"
#include "jit/base/writer.h"

#define PUNCTUATION " .:+*?<>()[],`"

static const char *const accessor_prefixes[] = {"get_", "set_"};

// A piece of text that need not end in a NUL.
struct text {
    const char *start;
    const char *end;
};

static struct text whole(const char *string)
{
    return (struct text){string, string + strlen(string)};
}

static const char *skip_spaces(const char *cursor, const char *end)
{
    while (cursor < end && *cursor == ' ')
        cursor++;
    return cursor;
}

// How many bytes of the pattern stand for `character`; zero if it asks for another.
static size_t match_character(struct text pattern, char character)
{
    if (pattern.start == pattern.end)
        return 0;
    if (*pattern.start == character || *pattern.start == '?')
        return 1;
    if (character == '.' && *pattern.start == ':')
        return pattern.start + 1 < pattern.end && pattern.start[1] == ':' ? 2 : 1;
    return character == '.' && *pattern.start == '+';
}

// Spaces never count, so that `Map<int,string>` is `Map<int, string>`.
static bool glob_matches(struct text pattern, struct text name)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    for (;;) {
        pattern.start = skip_spaces(pattern.start, pattern.end);
        name.start = skip_spaces(name.start, name.end);
        if (pattern.start < pattern.end && *pattern.start == '*') {
            after_star = ++pattern.start;
            retry = name.start;
            continue;
        }
        if (name.start == name.end)
            return pattern.start == pattern.end;
        size_t used = match_character(pattern, *name.start);
        if (used) {
            pattern.start += used;
            name.start++;
        } else if (after_star) {
            pattern.start = after_star;
            name.start = ++retry;
        } else {
            return false;
        }
    }
}

// Dots inside generic arguments start no tail.
static bool tail_matches(struct text pattern, const char *name)
{
    struct text tail = whole(name);
    int depth = 0;
    for (; tail.start < tail.end; tail.start++) {
        bool starts_part = tail.start == name || (tail.start[-1] == '.' && depth == 0);
        if (starts_part && glob_matches(pattern, tail))
            return true;
        depth += (*tail.start == '<') - (*tail.start == '>');
    }
    return false;
}

enum omission {
    OMIT_TYPE_ARGUMENTS = 1 << 0,
    OMIT_METHOD_ARGUMENTS = 1 << 1,
    OMIT_ALL_ARGUMENTS = OMIT_TYPE_ARGUMENTS | OMIT_METHOD_ARGUMENTS,
};

static const char *after_arguments(const char *bracket)
{
    int depth = 0;
    do {
        depth += (*bracket == '<') - (*bracket == '>');
        bracket++;
    } while (*bracket && depth > 0);
    return bracket;
}

// A bracket that starts a part, as in `<Main>$`, belongs to the name.
static void write_without_arguments(struct writer *writer, const char *name, enum omission omission)
{
    for (const char *cursor = name; *cursor;) {
        bool opens_arguments = *cursor == '<' && cursor > name && !strchr(".<", cursor[-1]);
        const char *end = opens_arguments ? after_arguments(cursor) : cursor + 1;
        if (!opens_arguments || !(omission & (*end ? OMIT_TYPE_ARGUMENTS : OMIT_METHOD_ARGUMENTS)))
            writer_bytes(writer, cursor, (size_t)(end - cursor));
        cursor = end;
    }
}

static const char *accessor_prefix(const struct method *method, const char *name)
{
    const char *dot = strrchr(method->name, '.');
    const char *last_part = dot ? dot + 1 : method->name;
    for (size_t index = 0; index < COUNT_OF(accessor_prefixes); index++) {
        if (strncmp(last_part, accessor_prefixes[index], strlen(accessor_prefixes[index])) == 0)
            return strstr(name, last_part);
    }
    return NULL;
}

static bool spelling_matches(struct text pattern, const struct method *method, const char *name)
{
    if (!name)
        return false;
    if (tail_matches(pattern, name))
        return true;
    const char *prefix = accessor_prefix(method, name);
    if (!prefix)
        return false;
    AUTO_WRITER struct writer property = {0};
    writer_bytes(&property, name, (size_t)(prefix - name));
    writer_text(&property, strchr(prefix, '_') + 1);
    const char *property_name = writer_as_string(&property);
    return property_name && tail_matches(pattern, property_name);
}

// Names are short, so `memmem` would spend longer on its tables than on the search.
static bool has_word(const char *name, const char *word, size_t length)
{
    for (; length && (name = strchr(name, *word)); name++) {
        if (strncmp(name, word, length) == 0)
            return true;
    }
    return !length;
}

// Turns most methods away with no allocation: each word of a pattern is in any name it matches.
static bool has_every_word(struct text pattern, const struct method *method)
{
    for (const char *word = pattern.start; word < pattern.end; word++) {
        size_t length = strcspn(word, PUNCTUATION);
        if (!has_word(method->display, word, length) && !has_word(method->name, word, length) &&
            !has_word(method->type, word, length))
            return false;
        word += length;
    }
    return true;
}

static bool name_matches(struct text pattern, const struct method *method)
{
    if (!has_every_word(pattern, method))
        return false;
    if (spelling_matches(pattern, method, method->display))
        return true;
    AUTO_WRITER struct writer spelling = {0};
    for (int omission = 1; omission <= OMIT_ALL_ARGUMENTS && strchr(method->display, '<');
         omission++) {
        write_without_arguments(&spelling, method->display, omission);
        if (spelling_matches(pattern, method, writer_as_string(&spelling)))
            return true;
        writer_clear(&spelling);
    }
    writer_text(&spelling, method->type);
    writer_u8(&spelling, '.');
    writer_text(&spelling, method->name);
    return spelling_matches(pattern, method, writer_as_string(&spelling));
}

// The parenthesis that the pattern's last character closes, or NULL.
static const char *find_parameters(struct text pattern)
{
    while (pattern.end > pattern.start && pattern.end[-1] == ' ')
        pattern.end--;
    int depth = 0;
    for (const char *cursor = pattern.end; cursor-- > pattern.start;) {
        depth += (*cursor == ')') - (*cursor == '(');
        if (depth <= 0)
            return *cursor == '(' ? cursor : NULL;
    }
    return NULL;
}

bool pattern_matches(const char *pattern, const struct method *method)
{
    struct text text = whole(pattern);
    const char *parameters = find_parameters(text);
    if (parameters && glob_matches(whole(parameters), whole(method->parameters)) &&
        name_matches((struct text){pattern, parameters}, method))
        return true;
    return name_matches(text, method);
}

bool pattern_matches_definition(const char *pattern, const struct method *method)
{
    if (pattern_matches(pattern, method))
        return true;
    if (!strchr(method->display, '<'))
        return false;
    AUTO_WRITER struct writer general = {0};
    write_without_arguments(&general, pattern, OMIT_ALL_ARGUMENTS);
    const char *text = writer_as_string(&general);
    const char *parameters = text ? find_parameters(whole(text)) : NULL;
    return text && name_matches(parameters ? (struct text){text, parameters} : whole(text), method);
}

// Arguments and parameters may be keywords, and a lambda's name is made up.
bool pattern_may_be_among(const char *pattern, struct bytes names)
{
    const char *end = pattern + strcspn(pattern, "<(");
    for (const char *word = pattern; word < end; word++) {
        size_t length = strcspn(word, PUNCTUATION);
        if (!memmem("lambda", strlen("lambda"), word, length) && !memchr(word, '#', length) &&
            !memmem(names.data, names.size, word, length))
            return false;
        word += length;
    }
    return true;
}
