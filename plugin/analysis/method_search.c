#include "plugin/analysis/method_search.h"

#include <ctype.h>
#include <sys/param.h>

#include "jit/record/pattern.h"

enum {
    SUGGESTION_LIMIT = 5,
    COMPARED_LENGTH = 64,
    FAR = 1000,
    MISSING_QUALIFIER_COST = 1,
};

struct suggestion {
    const struct method *method;
    unsigned rank; // lower is nearer
};

struct suggestions {
    struct suggestion items[SUGGESTION_LIMIT];
    size_t count;
};

// The edits that turn `word` into `name`, ignoring case; swapping two neighbours is one edit.
static unsigned edit_distance(const char *word, const char *name)
{
    size_t word_length = strnlen(word, COMPARED_LENGTH);
    size_t name_length = strnlen(name, COMPARED_LENGTH);
    if (MAX(word_length, name_length) - MIN(word_length, name_length) > word_length / 3 + 1)
        return FAR;
    unsigned cost[COMPARED_LENGTH + 1][COMPARED_LENGTH + 1];
    for (size_t row = 0; row <= word_length; row++) {
        for (size_t column = 0; column <= name_length; column++) {
            if (row == 0 || column == 0) {
                cost[row][column] = (unsigned)(row + column);
                continue;
            }
            bool differs = tolower((uint8_t)word[row - 1]) != tolower((uint8_t)name[column - 1]);
            unsigned best = MIN(cost[row - 1][column], cost[row][column - 1]) + 1;
            best = MIN(best, cost[row - 1][column - 1] + differs);
            if (row > 1 && column > 1 && word[row - 1] == name[column - 2] &&
                word[row - 2] == name[column - 1])
                best = MIN(best, cost[row - 2][column - 2] + 1);
            cost[row][column] = best;
        }
    }
    return cost[word_length][name_length];
}

static const char *last_part(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : name;
}

static unsigned nearness(const char *word, const char *qualifier, const struct method *method)
{
    const char *name = last_part(method->display);
    unsigned distance = edit_distance(word, name);
    unsigned tolerance = (unsigned)strlen(word) / 4 + 1;
    if (distance > tolerance) {
        if (!strcasestr(name, word) && strcasecmp(last_part(method->type), word) != 0)
            return FAR;
        distance = tolerance;
    }
    if (!strcasestr(method->display, qualifier))
        distance += MISSING_QUALIFIER_COST;
    bool is_users = method->module && !method->module->is_framework;
    return distance * 2 + !is_users;
}

static void suggest(struct suggestions *best, struct suggestion suggestion)
{
    size_t place = 0;
    for (size_t index = 0; index < best->count; index++) {
        const struct method *other = best->items[index].method;
        if (strcmp(other->display, suggestion.method->display) == 0 &&
            strcmp(other->parameters, suggestion.method->parameters) == 0)
            return;
        place += best->items[index].rank <= suggestion.rank;
    }
    if (place == SUGGESTION_LIMIT)
        return;
    best->count = MIN(best->count + 1, SUGGESTION_LIMIT);
    memmove(&best->items[place + 1], &best->items[place],
            (best->count - place - 1) * sizeof(suggestion));
    best->items[place] = suggestion;
}

static struct error *explain_no_match(struct method_list all, const char *pattern,
                                      struct arena *arena)
{
    char *name = arena_format(arena, "%.*s", (int)strcspn(pattern, "(*"), pattern);
    if (!name)
        return &error_no_memory;
    const char *word = last_part(name);
    const char *qualifier = word == name ? "" : name;
    if (word != name)
        name[word - name - 1] = '\0';

    struct suggestions best = {0};
    for (uint32_t index = 0; index < all.count && *word; index++) {
        unsigned rank = nearness(word, qualifier, all.items[index]);
        if (rank < FAR)
            suggest(&best, (struct suggestion){all.items[index], rank});
    }
    const char *names = best.count ? " Did you mean:" : "";
    for (size_t index = 0; index < best.count && names; index++) {
        const struct method *method = best.items[index].method;
        names = arena_format(arena, "%s\n  %s%s", names, method->display, method->parameters);
    }
    return error_create("No method that the JIT has seen so far matches \"%s\".%s", pattern,
                        names ? names : "");
}

struct error *methods_find(struct target *target, const char *pattern, struct arena *arena,
                           struct method_list *found)
{
    struct method_list all;
    TRY(target_methods(target, &all));
    ARRAY(const struct method *) matches = {0};
    for (uint32_t index = 0; index < all.count; index++) {
        if (!pattern_matches(pattern, all.items[index]))
            continue;
        const struct method **match = ARRAY_PUSH(arena, &matches);
        if (!match)
            return &error_no_memory;
        *match = all.items[index];
    }
    *found = (struct method_list){matches.items, matches.count};
    return matches.count ? NULL : explain_no_match(all, pattern, arena);
}

struct error *methods_complete(struct target *target, const char *prefix,
                               void (*offer)(void *context, const char *name), void *context)
{
    struct method_list all;
    TRY(target_methods(target, &all));
    size_t length = strlen(prefix);
    for (uint32_t index = 0; index < all.count; index++) {
        const char *display = all.items[index]->display;
        int depth = 0;
        for (const char *tail = display; *tail; tail++) {
            bool starts_part = tail == display || (tail[-1] == '.' && depth == 0 && length > 0);
            if (starts_part && strncmp(tail, prefix, length) == 0)
                offer(context, tail);
            depth += (*tail == '<') - (*tail == '>');
        }
    }
    return NULL;
}
