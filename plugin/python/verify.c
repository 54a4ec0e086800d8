#include "plugin/python/binding.h"

#include "plugin/target/verify/verify.h"

BINDING(verify_store)
{
    TRY(call_parse_with_target(call, ""));
    struct verified verified;
    TRY(target_verify(call->target, &verified));
    struct json *json = &call->result;
    json_begin_object(json, NULL);
    json_unsigned(json, "objects", verified.objects);
    json_unsigned(json, "records", verified.records);
    json_unsigned(json, "entries", verified.entries);
    json_unsigned(json, "rows", verified.rows);
    json_unsigned(json, "ranges", verified.ranges);
    json_unsigned(json, "frames", verified.frames);
    json_end_object(json);
    return NULL;
}
