#include "plugin/python/binding.h"

#include "plugin/target/symbols.h"

BINDING(next_stale_object)
{
    const char *addresses;
    Py_ssize_t size;
    TRY(call_parse_with_target(call, "y#", &addresses, &size));
    struct held_objects held = {(const uint64_t *)addresses, (size_t)size / sizeof(uint64_t)};
    json_nonzero(&call->result, NULL, symbols_next_stale(call->target, held));
    return NULL;
}

BINDING(next_missing_object)
{
    TRY(call_parse_with_target(call, ""));
    uint64_t id;
    struct bytes object;
    TRY(symbols_next_missing(call->target, &id, &object));
    if (id)
        call->object = Py_BuildValue("Ky#", id, object.data, (Py_ssize_t)object.size);
    return NULL;
}

BINDING(object_for_stack)
{
    const uint8_t *words;
    Py_ssize_t size;
    TRY(call_parse_with_target(call, "y#", &words, &size));
    struct bytes object;
    TRY(symbols_for_stack(call->target, (struct bytes){words, (size_t)size}, &object));
    if (object.size)
        call->object =
            PyBytes_FromStringAndSize((const char *)object.data, (Py_ssize_t)object.size);
    return NULL;
}
