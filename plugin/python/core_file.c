#include "plugin/python/binding.h"

#include "jit/base/file.h"
#include "plugin/target/core_file.h"

BINDING(describe_core)
{
    const char *path;
    TRY(call_parse(call, "y", &path));
    __attribute__((cleanup(file_unmap))) struct bytes file = {0};
    TRY(file_map(path, &file));
    struct core_file core;
    struct error *error = core_file_parse(file, &core);
    if (error) {
        struct error *named = error_create("%s %s", path, error->message);
        error_destroy(error);
        return named;
    }
    struct json *json = &call->result;
    json_begin_object(json, NULL);
    json_string(json, "executable", core.executable);
    json_nonzero(json, "pid", core.process);
    json_nonzero(json, "signal", core.signal);
    json_nonzero(json, "signal_lwp", core.signal_thread);
    json_bool(json, "maps_library", core.maps_library);
    json_unsigned(json, "size", file.size);
    json_unsigned(json, "full_size", core.full_size);
    json_end_object(json);
    return NULL;
}
