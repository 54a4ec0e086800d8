#include "plugin/python/binding.h"

#include "jit/agent/patterns.h"
#include "plugin/analysis/breakpoint_objects.h"
#include "plugin/analysis/stepping.h"

BINDING(await_locations)
{
    const char *locations;
    Py_ssize_t size;
    TRY(call_parse_with_target(call, "y#", &locations, &size));
    return target_set_patterns(call->target, (struct bytes){(const uint8_t *)locations, size});
}

BINDING(method_entries)
{
    const char *location;
    unsigned long long only_at;
    TRY(call_parse_with_target(call, "sK", &location, &only_at));
    entry_list entries = {0};
    if (!location_is_line(location))
        TRY(entries_find(call->target, location, only_at, &call->arena, &entries));
    json_begin_array(&call->result, NULL);
    for (uint32_t index = 0; index < entries.count; index++) {
        json_begin_array(&call->result, NULL);
        json_unsigned(&call->result, NULL, entries.items[index].address);
        json_string(&call->result, NULL,
                    entries.items[index].is_in_dwarf ? entries.items[index].method->display : "");
        json_end_array(&call->result);
    }
    json_end_array(&call->result);
    return NULL;
}

BINDING(location_depths)
{
    const char *location;
    const uint64_t *addresses;
    Py_ssize_t size;
    TRY(call_parse_with_target(call, "sy#", &location, &addresses, &size));
    size_t count = (size_t)size / sizeof(*addresses);
    json_begin_array(&call->result, NULL);
    for (size_t index = 0; index < count; index++) {
        const struct record *record = target_record_at(call->target, addresses[index]);
        if (record)
            json_unsigned(&call->result, NULL,
                          location_depth_at(record, location, addresses[index], addresses, count));
        else
            json_null(&call->result, NULL);
    }
    json_end_array(&call->result);
    return NULL;
}

BINDING(alias_object)
{
    PyObject *list;
    TRY(call_parse(call, "O!", &PyList_Type, &list));
    Py_ssize_t count = PyList_Size(list);
    struct alias *aliases = ARENA_NEW(&call->arena, struct alias, count + 1);
    if (!aliases)
        return &error_no_memory;
    for (Py_ssize_t index = 0; index < count; index++) {
        struct alias *alias = &aliases[index];
        if (!PyArg_ParseTuple(PyList_GetItem(list, index), "sK", &alias->name, &alias->address))
            return call_failed_in_python();
    }
    struct bytes object;
    TRY(alias_object_write(&call->arena, aliases, count, &object));
    call->object = PyBytes_FromStringAndSize((const char *)object.data, (Py_ssize_t)object.size);
    return NULL;
}

BINDING(anchor_object)
{
    PyObject *object;
    TRY(call_parse(call, "Y", &object));
    return object_anchor(PyByteArray_AsString(object), (size_t)PyByteArray_Size(object));
}

BINDING(step_destinations)
{
    const char *addresses;
    Py_ssize_t size;
    int enters_calls;
    int has_thrown;
    TRY(call_parse_with_target(call, "y#pp", &addresses, &size, &enters_calls, &has_thrown));
    struct step step = {(const uint64_t *)addresses, size / sizeof(uint64_t), enters_calls,
                        has_thrown};
    struct destinations destinations = {0};
    TRY(step_destinations(call->target, &step, &call->arena, &destinations));
    json_begin_array(&call->result, NULL);
    json_bool(&call->result, NULL, destinations.is_in_handler);
    json_begin_array(&call->result, NULL);
    for (uint32_t index = 0; index < destinations.addresses.count; index++)
        json_unsigned(&call->result, NULL, destinations.addresses.items[index]);
    json_end_array(&call->result);
    json_end_array(&call->result);
    return NULL;
}
