#include "plugin/python/binding.h"

#include "plugin/launch/environment.h"

BINDING(launch_modes)
{
    json_begin_array(&call->result, NULL);
    for (int mode = 0; mode < LAUNCH_MODE_COUNT; mode++)
        json_string(&call->result, NULL, launch_mode_names[mode]);
    json_end_array(&call->result);
    return NULL;
}

BINDING(launch_environment)
{
    struct launch_settings settings = {.writable_code = true};
    const char *mode;
    PyObject *entries;
    TRY(call_parse(call, "ssO!", &settings.library, &mode, &PyList_Type, &entries));
    TRY(launch_mode_parse(mode, &settings.mode));
    char **inherited = ARENA_NEW(&call->arena, char *, PyList_Size(entries) + 1);
    if (!inherited)
        return &error_no_memory;
    for (Py_ssize_t index = 0; index < PyList_Size(entries); index++) {
        if (!PyArg_Parse(PyList_GetItem(entries, index), "s", &inherited[index]))
            return call_failed_in_python();
    }
    settings.inherited = inherited;

    launch_variables variables;
    TRY(launch_environment(&call->arena, &settings, &variables));
    json_begin_object(&call->result, NULL);
    for (uint32_t index = 0; index < variables.count; index++)
        json_string(&call->result, variables.items[index].name, variables.items[index].value);
    json_end_object(&call->result);
    return NULL;
}
