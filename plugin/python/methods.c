#include "plugin/python/binding.h"

#include "jit/record/pattern.h"
#include "plugin/analysis/logical_stack.h"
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

static void write_code(struct json *json, const struct code *code)
{
    const struct method *method = code->root;
    json_begin_object(json, NULL);
    method_write_members(json, method);
    json_string(json, "tier", tier_name(code->tier));
    json_unsigned(json, "address", code->start);
    json_unsigned(json, "size", code->size);
    json_unsigned(json, "inlinees", code->inlinee_count);
    json_end_object(json);
}

BINDING(compiled_methods)
{
    const char *pattern;
    TRY(call_parse_with_target(call, "z", &pattern));
    struct code_list codes;
    TRY(target_codes(call->target, &codes));
    json_begin_array(&call->result, NULL);
    for (uint32_t index = 0; index < codes.count; index++) {
        if (!pattern || pattern_matches(pattern, codes.items[index]->root))
            write_code(&call->result, codes.items[index]);
    }
    json_end_array(&call->result);
    return NULL;
}

BINDING(find_methods)
{
    const char *pattern;
    TRY(call_parse_with_target(call, "s", &pattern));
    struct method_list methods;
    TRY(methods_find(call->target, pattern, &call->arena, &methods));
    json_begin_array(&call->result, NULL);
    for (uint32_t index = 0; index < methods.count; index++) {
        json_begin_object(&call->result, NULL);
        method_write_members(&call->result, methods.items[index]);
        json_end_object(&call->result);
    }
    json_end_array(&call->result);
    return NULL;
}

BINDING(method_at)
{
    unsigned long long address;
    TRY(call_parse_with_target(call, "K", &address));
    const struct code *code = target_code_at(call->target, address);
    if (code)
        write_code(&call->result, code);
    return NULL;
}
