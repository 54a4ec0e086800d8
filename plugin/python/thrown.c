#include "plugin/python/binding.h"

// Bounds the walk of a list that a crashing program has overwritten.
#define THROWER_LIMIT 100000

BINDING(current_exception)
{
    unsigned thread;
    TRY(call_parse_with_target(call, "I", &thread));
    struct target_memory memory = call->memory;
    struct store_thrower thrower = {.next = target_status(call->target)->ways.first_thrower};
    for (unsigned count = 0; thrower.thread != thread; count++) {
        if (!thrower.next || count == THROWER_LIMIT ||
            !memory.read(memory.context, thrower.next, &thrower, sizeof(thrower)))
            return NULL;
    }
    uint64_t object = 0;
    if (!thrower.reference ||
        !memory.read(memory.context, thrower.reference, &object, sizeof(object)) || !object)
        return NULL;
    json_begin_array(&call->result, NULL);
    json_unsigned(&call->result, NULL, object);
    json_bool(&call->result, NULL, thrower.is_caught);
    json_end_array(&call->result);
    return NULL;
}
