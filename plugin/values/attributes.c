#include "plugin/values/attributes.h"

#include "jit/values/captures.h"
#include "plugin/values/attribute_arguments.h"

static const struct type *type_of_attribute(const struct enum_search *home, uint32_t constructor)
{
    uint32_t token = token_table(constructor) == TABLE_METHOD_DEF
                         ? metadata_list_owner(home->home, TYPE_DEF_METHODS, constructor)
                         : metadata_get(home->home, MEMBER_REF_PARENT, constructor);
    if (token_table(token) == TABLE_TYPE_SPEC) {
        struct reader signature =
            reader_at(metadata_blob(home->home, TYPE_SPEC_SIGNATURE, token), 0);
        return type_from_signature(home->arena, &(struct signature_context){home->home},
                                   &signature);
    }
    struct type *type = ARENA_NEW(home->arena, struct type, 1);
    type->value.name = type_definition_name(home->arena, &(struct name_source){home->home}, token);
    return type;
}

static void write_declared(struct json *json, const char *key, const struct enum_search *home,
                           uint32_t owner)
{
    const struct metadata *metadata = home->home;
    json_begin_array(json, key);
    for (uint32_t row = 0;
         (row = metadata_search(metadata, CUSTOM_ATTRIBUTE_PARENT, owner, row));) {
        uint32_t constructor = metadata_get(metadata, CUSTOM_ATTRIBUTE_CONSTRUCTOR, row);
        const struct type *type = type_of_attribute(home, constructor);
        enum column column = token_table(constructor) == TABLE_METHOD_DEF ? METHOD_DEF_SIGNATURE
                                                                          : MEMBER_REF_SIGNATURE;
        json_begin_object(json, NULL);
        json_string(json, "type", type->value.name);
        attribute_arguments_write(json, home, type->arguments,
                                  metadata_blob(metadata, column, constructor),
                                  metadata_blob(metadata, CUSTOM_ATTRIBUTE_VALUE, row));
        json_end_object(json);
    }
    json_end_array(json);
}

static enum generated_type classify(const struct enum_search *home, uint32_t type)
{
    return captures_classify(
        type_definition_name(home->arena, &(struct name_source){home->home}, type));
}

static uint32_t enclosing_type(const struct metadata *metadata, uint32_t type)
{
    return names_identify_type(&(struct name_source){metadata}, type).enclosing;
}

// The compiler gives an async method or an iterator an attribute whose one argument is the type of
// its state machine. In that name a backslash may stand before any character.
static bool names_type(struct bytes blob, const char *name)
{
    struct reader reader = reader_at(blob, sizeof(uint16_t));
    struct bytes text = reader_bytes(&reader, signature_unsigned(&reader));
    size_t end = text.size;
    for (size_t left = strlen(name); left > 0; left--) {
        if (!end || text.data[--end] != (uint8_t)name[left - 1])
            return false;
        end -= end && text.data[end - 1] == '\\';
    }
    return end && text.data[end - 1] == '+';
}

// The method whose body became the MoveNext of `machine`; zero if there is none.
static uint32_t find_author(const struct metadata *metadata, uint32_t machine)
{
    const char *name = metadata_string(metadata, TYPE_DEF_NAME, machine);
    struct token_range methods =
        metadata_list(metadata, TYPE_DEF_METHODS, enclosing_type(metadata, machine));
    for (uint32_t method = methods.first; method < methods.end; method++) {
        uint32_t row = 0;
        while ((row = metadata_search(metadata, CUSTOM_ATTRIBUTE_PARENT, method, row))) {
            if (names_type(metadata_blob(metadata, CUSTOM_ATTRIBUTE_VALUE, row), name))
                return method;
        }
    }
    return 0;
}

void attributes_write(struct json *json, struct type_table *table, struct arena *arena,
                      const struct module *module, uint32_t method_token)
{
    const struct metadata *metadata = type_table_metadata(table, module->id);
    if (!metadata)
        metadata = metadata_cache_find(
            &table->metadata, &(struct type_module){module->id, module->path, module->mvid});
    uint32_t type = metadata ? metadata_list_owner(metadata, TYPE_DEF_METHODS, method_token) : 0;
    if (!type) {
        json_null(json, NULL);
        return;
    }
    // A frame is shown under the names that its author wrote, and so with those attributes.
    struct enum_search home = {table, arena, metadata, module->path};
    bool is_body =
        classify(&home, type) == GENERATED_STATE_MACHINE &&
        strcmp(metadata_string(metadata, METHOD_DEF_NAME, method_token), "MoveNext") == 0;
    uint32_t author = is_body ? find_author(metadata, type) : 0;
    for (int depth = 0; depth < NESTING_LIMIT && classify(&home, type) != GENERATED_NONE; depth++)
        type = enclosing_type(metadata, type);
    json_begin_object(json, NULL);
    write_declared(json, "method", &home, author ? author : method_token);
    write_declared(json, "type", &home, type);
    json_end_object(json);
}
