#include "plugin/values/attributes.h"

#include "plugin/python/values.h"

struct request {
    struct call *call;
    struct session_values *values;
    const struct module *module;
    uint32_t token;
};

static struct error *answer(void *context)
{
    struct request *request = context;
    attributes_write(&request->call->result, &request->values->table, &request->call->arena,
                     request->module, request->token);
    return NULL;
}

BINDING(method_attributes)
{
    struct request request = {call};
    const char *mvid;
    Py_ssize_t size;
    struct module_list modules;
    TRY(call_parse_with_target(call, "y#I", &mvid, &size, &request.token));
    TRY(call_values(call, &request.values));
    TRY(target_modules(call->target, &modules));
    for (uint32_t index = 0; index < modules.count && size == GUID_SIZE; index++) {
        if (memcmp(modules.items[index]->mvid, mvid, GUID_SIZE) == 0)
            request.module = modules.items[index];
    }
    return request.module ? arena_guard(&call->arena, answer, &request) : NULL;
}
