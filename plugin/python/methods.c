#include "plugin/python/binding.h"

#include "plugin/analysis/method_search.h"

static void offer_name(void *result, const char *name)
{
    json_string(result, NULL, name);
}

BINDING(complete_method)
{
    const char *prefix;
    TRY(call_parse_with_target(call, "s", &prefix));
    json_begin_array(&call->result, NULL);
    TRY(methods_complete(call->target, prefix, offer_name, &call->result));
    json_end_array(&call->result);
    return NULL;
}
