#include "plugin/python/binding.h"

#include "jit/record/registers.h"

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

// Null unless `address` is in a handler that runs for an exception. Zero if that is unknown.
BINDING(handled_exception)
{
    unsigned long long address;
    unsigned long long frame_pointer;
    unsigned long long rax;
    TRY(call_parse_with_target(call, "KKK", &address, &frame_pointer, &rax));
    const struct record *record = target_record_at(call->target, address);
    const struct variable *variable =
        record && record->variables.count ? record->variables.items : NULL;
    if (!variable || strcmp(variable->name, CURRENT_EXCEPTION_NAME) != 0)
        return NULL;
    struct target_memory memory = call->memory;
    uint64_t offset = address - record->code_start;
    for (uint32_t index = 0; index < variable->location_count; index++) {
        const struct location *location = &variable->locations[index];
        if (offset < location->start || offset >= location->end)
            continue;
        uint64_t word = location->dwarf_register == DWARF_RAX ? rax : 0;
        bool is_read =
            location->is_in_memory &&
            memory.read(memory.context, frame_pointer + (uint64_t)(int64_t)location->offset, &word,
                        sizeof(word));
        if (is_read && location->hop_count &&
            memory.read(memory.context, word, &word, sizeof(word)) &&
            word - record->code_start < record->code_size)
            continue;
        json_unsigned(&call->result, NULL, location->hop_count ? 0 : word);
        break;
    }
    return NULL;
}
