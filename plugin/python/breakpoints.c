#include "plugin/python/binding.h"

#include "plugin/analysis/blind_spots.h"
#include "plugin/analysis/breakpoint_objects.h"
#include "plugin/analysis/breakpoints.h"
#include "plugin/analysis/stepping.h"

BINDING(await_locations)
{
    const char *locations;
    Py_ssize_t size;
    TRY(call_parse_with_target(call, "y#", &locations, &size));
    return target_set_patterns(call->target, (struct bytes){(const uint8_t *)locations, size});
}

static struct error *init_locator(struct call *call, struct locator *locator)
{
    locator->target = call->target;
    locator->memory = call->memory;
    locator->arena = &call->arena;
    return call_inference(call, &locator->inference);
}

BINDING(location_entries)
{
    struct locator locator;
    unsigned long long only_at;
    TRY(call_parse_with_target(call, "sK", &locator.location, &only_at));
    TRY(init_locator(call, &locator));
    entry_list entries = {0};
    TRY(entries_find(&locator, only_at, &entries));
    struct json *json = &call->result;
    json_begin_array(json, NULL);
    for (const struct entry *entry = entries.items; entry < entries.items + entries.count;
         entry++) {
        json_begin_object(json, NULL);
        json_unsigned(json, "address", entry->address);
        json_string(json, "name", entry->method->display);
        json_bool(json, "is_in_dwarf", entry->is_in_dwarf);
        json_string(json, "file", entry->position.file);
        json_unsigned(json, "line", entry->asked_line);
        json_string(json, "host", entry->record->nodes[0].method->display);
        json_unsigned(json, "host_start", entry->record->code_start);
        json_bool(json, "is_precompiled", entry->record->tier == TIER_PRECOMPILED);
        json_end_object(json);
    }
    json_end_array(json);
    return NULL;
}

BINDING(location_arrivals)
{
    struct locator locator;
    const uint64_t *addresses;
    Py_ssize_t size;
    TRY(call_parse_with_target(call, "sy#", &locator.location, &addresses, &size));
    TRY(init_locator(call, &locator));
    size_t count = (size_t)size / sizeof(*addresses);
    struct arrival *arrivals;
    TRY(arrivals_find(&locator, addresses, count, &arrivals));
    struct json *json = &call->result;
    json_begin_array(json, NULL);
    for (const struct arrival *arrival = arrivals; arrival < arrivals + count; arrival++) {
        if (!arrival->is_managed) {
            json_null(json, NULL);
            continue;
        }
        json_begin_object(json, NULL);
        json_unsigned(json, "depth", arrival->depth);
        json_unsigned(json, "node", arrival->node);
        json_unsigned(json, "line", arrival->line);
        json_string(json, "name", arrival->node ? arrival->method->display : NULL);
        json_end_object(json);
    }
    json_end_array(json);
    return NULL;
}

BINDING(location_blind_spot)
{
    static const char *const causes[] = {
        [BLIND_INTRINSIC] = "intrinsic",
        [BLIND_IN_PRECOMPILED] = "precompiled",
        [BLIND_IN_EARLIER_CODE] = "earlier",
    };
    struct locator locator;
    TRY(call_parse_with_target(call, "s", &locator.location));
    TRY(init_locator(call, &locator));
    enum blind_spot spot;
    const struct method *method;
    TRY(blind_spot_find(&locator, &spot, &method));
    json_begin_array(&call->result, NULL);
    json_string(&call->result, NULL, causes[spot]);
    json_string(&call->result, NULL, method ? method->display : locator.location);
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
        if (!PyArg_ParseTuple(PyList_GetItem(list, index), "sKI", &alias->name, &alias->address,
                              &alias->line))
            return call_failed_in_python();
    }
    struct bytes object;
    TRY(alias_object_write(&call->arena, aliases, count, &object));
    call->object = PyBytes_FromStringAndSize((const char *)object.data, (Py_ssize_t)object.size);
    return NULL;
}

BINDING(extent_object)
{
    TRY(call_parse_with_target(call, ""));
    struct code_list codes;
    TRY(target_codes(call->target, &codes));
    struct alias *aliases = ARENA_NEW(&call->arena, struct alias, codes.count + 1);
    if (!aliases)
        return &error_no_memory;
    for (uint32_t index = 0; index < codes.count; index++) {
        const struct code *code = codes.items[index];
        aliases[index] = (struct alias){code->root->display, code->start, .size = code->size};
    }
    struct bytes object;
    TRY(alias_object_write(&call->arena, aliases, codes.count, &object));
    TRY(object_anchor((void *)object.data, object.size));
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
