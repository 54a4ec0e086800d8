#include "jit/values/captures.h"

#include <stdlib.h>

#include "jit/base/memory.h"

enum {
    DECIMAL = 10,
};

static const char resumable_prefix[] = "$VB$ResumableLocal_";

enum generated_type captures_classify(const char *definition)
{
    if (!strchr(definition, '<') && !strchr(definition, '$'))
        return GENERATED_NONE;
    // A state machine's name may hold that of an explicit interface method, with its dots.
    const char *bracket = strstr(definition, ".<");
    const char *dot = bracket ? bracket : strrchr(definition, '.');
    struct word origin;
    if (!dot || !strpbrk(dot, "<$"))
        return GENERATED_NONE;
    for (const char *next; (next = strstr(dot + 1, ".<"));)
        dot = next;
    return generated_type_classify((struct word){dot + 1, strcspn(dot + 1, "`")}, &origin);
}

static const char *after(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

const char *captures_name_as_written(struct arena *arena, const char *name)
{
    static const char *const receivers[] = {"<>4__this", "$VB$Me", "$this"};
    // F# keeps a record's property in a field of that name and an at sign.
    size_t length = strlen(name);
    if (length > 1 && name[length - 1] == '@')
        return arena_format(arena, "%.*s", (int)length - 1, name);
    if (name[0] != '<' && !strchr(name, '$'))
        return *name ? name : NULL;
    for (size_t index = 0; index < COUNT_OF(receivers); index++) {
        if (strcmp(name, receivers[index]) == 0)
            return "this";
    }
    const char *start = after(name, "<");
    const char *end = start ? strrchr(start, '>') : NULL;
    if (!start && ((start = after(name, "$VB$Local_")) || (start = after(name, resumable_prefix))))
        end = strchrnul(start, '$');
    bool is_named = start && end > start && *start != '$' && *start != '<';
    return is_named ? arena_format(arena, "%.*s", (int)(end - start), start) : NULL;
}

uint32_t captures_scope_number(const char *name)
{
    if (after(name, resumable_prefix))
        return (uint32_t)strtoul(strrchr(name, '$') + 1, NULL, DECIMAL) + 1;
    const char *kind = strrchr(name, '>');
    const char *number = kind ? after(kind, ">5__") : NULL;
    if (kind && !number)
        number = after(kind, ">8__");
    return number ? (uint32_t)strtoul(number, NULL, DECIMAL) : 0;
}
