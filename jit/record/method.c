#include "jit/record/method.h"

#include <string.h>

#include "jit/base/memory.h"
#include "jit/base/search.h"

uint32_t sequence_points_passed(struct sequence_points points, uint32_t il_offset)
{
    return COUNT_LEADING(at, points.count, points.items[at].il_offset <= il_offset);
}

struct source_position sequence_points_position(struct sequence_points points, uint32_t passed)
{
    for (uint32_t index = passed; index-- > 0;) {
        if (points.items[index].position.line)
            return points.items[index].position;
    }
    for (uint32_t index = passed; index < points.count; index++) {
        if (points.items[index].position.line)
            return points.items[index].position;
    }
    return (struct source_position){0};
}

struct source_position sequence_points_find(struct sequence_points points, uint32_t il_offset)
{
    return sequence_points_position(points, sequence_points_passed(points, il_offset));
}

bool sequence_points_are_hidden(struct sequence_points points, uint32_t passed)
{
    return passed ? !points.items[passed - 1].position.line : points.count;
}

bool sequence_points_hide(struct sequence_points points, uint32_t il_offset)
{
    return sequence_points_are_hidden(points, sequence_points_passed(points, il_offset));
}

bool method_same_definition(const struct method *first, const struct method *second)
{
    if (first->id == second->id)
        return true;
    return first->token && first->token == second->token && first->module && second->module &&
           first->module->id == second->module->id;
}

bool method_only_reports_failure(const struct method *method)
{
    return strcmp(method->type, "System.ThrowHelper") == 0 &&
           strncmp(method->name, "Throw", strlen("Throw")) == 0 &&
           strcmp(method->parameters, "()") == 0 && method->module && method->module->is_framework;
}

void *method_clone(const struct method *method, size_t size)
{
    struct method copy = *method;
    const char **strings[] = {&copy.name, &copy.type, &copy.display, &copy.parameters};
    size_t sizes[COUNT_OF(strings)];
    size_t total = size;
    for (size_t index = 0; index < COUNT_OF(strings); index++)
        total += sizes[index] = strlen(*strings[index]) + 1;
    struct method *block = memory_resize(NULL, total);
    if (!block)
        return NULL;
    char *next = (char *)memset(block, 0, size) + size;
    for (size_t index = 0; index < COUNT_OF(strings); next += sizes[index++])
        *strings[index] = memcpy(next, *strings[index], sizes[index]);
    *block = copy;
    return block;
}

uint64_t method_definition_key(const struct method *method)
{
    if (!method->module || !method->token)
        return method->id | UINT64_C(1) << 63;
    return method->module->id << 32 | method->token;
}
