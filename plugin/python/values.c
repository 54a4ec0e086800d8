#include "plugin/python/values.h"

#include "plugin/values/objects.h"

BINDING(next_type_object)
{
    struct session_values *values;
    struct type_object object;
    int wants_plain_references;
    TRY(call_parse_with_target(call, "p", &wants_plain_references));
    TRY(call_values(call, &values));
    values->symbols.wants_plain_references = wants_plain_references;
    TRY(type_symbols_next(&values->symbols, &values->table, &object));
    call->object = Py_BuildValue("Ny#", PyBool_FromLong(object.replaces_others),
                                 object.elf.size ? (const char *)object.elf.data : "",
                                 (Py_ssize_t)object.elf.size);
    return NULL;
}

BINDING(is_class)
{
    struct session_values *values;
    const char *tag;
    TRY(call_parse_with_target(call, "s", &tag));
    TRY(call_values(call, &values));
    enum value_kind kind = type_symbols_kind(&values->symbols, tag);
    if (kind != VALUE_UNKNOWN)
        json_bool(&call->result, NULL, kind == VALUE_CLASS);
    return NULL;
}

struct inspection {
    struct call *call;
    struct session_values *values;
    unsigned long long address;
};

static void write_type(struct inspection *inspection, const char *key, uint64_t handle)
{
    static const char *const kinds[] = {
        [VALUE_STRUCT] = "struct", [VALUE_CLASS] = "class", [VALUE_ARRAY] = "array"};
    struct json *json = &inspection->call->result;
    struct type_table *table = &inspection->values->table;
    const struct value_type *type = &type_table_type(table, handle)->value;
    json_begin_object(json, key);
    json_string(json, "name", type->name);
    json_string(
        json, "tag",
        type_symbols_tag(&inspection->values->symbols, table, &inspection->call->arena, handle));
    json_string(json, "kind", type->size ? "primitive" : kinds[type->kind]);
    json_end_object(json);
}

static void write_array(struct inspection *inspection, uint64_t handle, uint32_t rank)
{
    struct json *json = &inspection->call->result;
    struct type_table *table = &inspection->values->table;
    struct array_shape shape = object_array_shape(table, inspection->address, rank);
    write_type(inspection, "element", type_table_element(table, handle));
    json_unsigned(json, "contents", shape.items);
    json_unsigned(json, "length", object_array_length(table, inspection->address));
    json_begin_array(json, "dimensions");
    for (uint32_t index = 0; index < shape.dimension_count; index++) {
        json_begin_array(json, NULL);
        json_signed(json, NULL, shape.dimensions[index].lower_bound);
        json_unsigned(json, NULL, shape.dimensions[index].length);
        json_end_array(json);
    }
    json_end_array(json);
}

static struct error *inspect(void *context)
{
    struct inspection *inspection = context;
    struct json *json = &inspection->call->result;
    struct type_table *table = &inspection->values->table;
    const struct object_layout *layout = &table->header.layout;
    uint64_t address = inspection->address;
    uint64_t handle = object_type_handle(table, address);
    if (!handle)
        return NULL;
    const struct value_type *type = &type_table_type(table, handle)->value;
    json_begin_object(json, NULL);
    write_type(inspection, "type", handle);
    if (type->kind == VALUE_ARRAY) {
        write_array(inspection, handle, type->rank);
    } else if (strcmp(type->name, STRING_TYPE_NAME) == 0) {
        json_unsigned(json, "contents", address + layout->string_characters);
        json_unsigned(json, "length", object_string_length(table, address));
    } else {
        json_unsigned(json, "contents",
                      address + (type->kind == VALUE_CLASS ? 0 : layout->header_size));
    }
    json_end_object(json);
    return NULL;
}

BINDING(inspect_object)
{
    struct inspection inspection = {call};
    TRY(call_parse_with_target(call, "K", &inspection.address));
    TRY(call_values(call, &inspection.values));
    return arena_guard(&call->arena, inspect, &inspection);
}

BINDING(exception_at)
{
    struct session_values *values;
    unsigned long long address;
    TRY(call_parse_with_target(call, "K", &address));
    TRY(call_values(call, &values));
    exception_write(&call->result, NULL, &values->table, address);
    return NULL;
}
