#include "jit/coreclr/types.h"

#include "jit/coreclr/importer.h"
#include "jit/coreclr/modules.h"
#include "jit/coreclr/runtime.h"
#include "jit/values/type_log.h"

// The runtime's Object, StringObject, ArrayBase and MethodTable, alike in .NET 8 to 10.
const struct object_layout coreclr_object_layout = {
    .arrays = {.length = 8, .items = 16},
    .header_size = 8,
    .string_length = 8,
    .string_characters = 12,
    .handle_instance_size = 4,
    .handle_element = 48,
    .array_flags_mask = 0x000c0000,
    .array_flags = 0x00080000,
};

bool coreclr_type_is_plain_value(uintptr_t handle)
{
    enum {
        HAS_NO_METHOD_TABLE = 2, // a bit of the handle of a pointer type or a generic parameter
        CATEGORY = 0xf0000,
        VALUE_TYPE = 0x40000,
        NULLABLE = 0x50000,
    };
    uint32_t flags = handle && !(handle & HAS_NO_METHOD_TABLE) ? *(const uint32_t *)handle : 0;
    return (flags & coreclr_object_layout.array_flags_mask) == VALUE_TYPE &&
           (flags & CATEGORY) != NULLABLE;
}

// COR_FIELD_OFFSET
struct field_offset {
    uint32_t token;
    uint32_t offset;
};

struct import {
    struct arena *arena;
    uintptr_t module;
};

static struct type_identity import_type(void *context, uint32_t token)
{
    const struct import *import = context;
    struct type_identity type = {"", "?", 0};
    error_destroy(importer_find_type(import->module, token, import->arena, &type));
    return type;
}

static bool identify_array(struct arena *arena, uint64_t handle, struct type_entry *entry)
{
    uint32_t element_type = 0;
    uint64_t element = 0;
    uint32_t rank = 0;
    if (INFO_CALL(IS_ARRAY_CLASS, handle, &element_type, &element, &rank) != COM_OK)
        return false;
    *entry = (struct type_entry){
        .handle = handle,
        .definition = "",
        .rank = rank > 1 ? (uint8_t)rank : 0,
        .arguments = arena_copy(arena, &element, sizeof(element)),
        .argument_count = 1,
    };
    return true;
}

static hresult ask(struct arena *arena, uint32_t capacity, uintptr_t *module,
                   struct type_entry *entry)
{
    entry->arguments = ARENA_NEW(arena, uint64_t, capacity);
    return INFO_CALL(GET_CLASS_ID_INFO_2, entry->handle, module, &entry->token, &entry->parent,
                     capacity, &entry->argument_count, entry->arguments);
}

static struct coreclr_module *identify_class(struct arena *arena, uint64_t handle,
                                             struct type_entry *entry)
{
    *entry = (struct type_entry){.handle = handle};
    uintptr_t module_handle = 0;
    if (ask(arena, 0, &module_handle, entry) < 0 || !module_handle ||
        (entry->argument_count && ask(arena, entry->argument_count, &module_handle, entry) < 0))
        return NULL;
    struct coreclr_module *module = NULL;
    error_destroy(coreclr_module_find(module_handle, &module));
    if (!module)
        return NULL;
    struct name_source names = {&module->assembly.metadata, import_type,
                                .context = &(struct import){arena, module_handle}};
    entry->definition = type_definition_name(arena, &names, entry->token);
    entry->module = type_module_of(&module->module, &module->assembly.image);
    return module;
}

bool coreclr_identify_type(struct type_source *source, uint64_t handle, struct type_entry *entry)
{
    return identify_class(source->arena, handle, entry) ||
           identify_array(source->arena, handle, entry);
}

// The runtime refuses for a string, whose layout the debugger has from `coreclr_object_layout`.
static void lay_out(struct arena *arena, const struct metadata *metadata, struct type_entry *entry)
{
    uint32_t count = 0;
    if (INFO_CALL(GET_CLASS_LAYOUT, entry->handle, NULL, 0, &count, &entry->size) < 0 || !count)
        return;
    struct field_offset *offsets = ARENA_NEW(arena, struct field_offset, count);
    if (INFO_CALL(GET_CLASS_LAYOUT, entry->handle, offsets, count, &count, &entry->size) < 0)
        return;
    bool has_names = type_log_names_fields(entry->definition);
    struct type_field *fields = ARENA_NEW(arena, struct type_field, count);
    for (uint32_t index = 0; index < count; index++) {
        uint32_t token = offsets[index].token;
        fields[index] =
            (struct type_field){token, offsets[index].offset,
                                has_names ? metadata_string(metadata, FIELD_NAME, token) : ""};
    }
    entry->fields = fields;
    entry->field_count = count;
}

// The runtime announces no array types, so those among the arguments are logged here.
static void log_arrays(struct type_source *source, const struct type_entry *entry)
{
    for (uint32_t index = 0; index < entry->argument_count; index++) {
        struct type_entry array;
        for (uint64_t handle = entry->arguments[index];
             identify_array(source->arena, handle, &array); handle = array.arguments[0])
            type_log_add(source, &array);
    }
}

static bool log_class(struct type_source *source, uint64_t handle, struct type_entry *entry)
{
    const struct coreclr_module *module = identify_class(source->arena, handle, entry);
    if (!module)
        return false;
    lay_out(source->arena, &module->assembly.metadata, entry);
    log_arrays(source, entry);
    type_log_add(source, entry);
    return true;
}

// Its bases are in the log already, unless they came before the library. Its arguments may be only
// half loaded, and get their own turn.
static void log_with_bases(struct type_source *source, uint64_t handle)
{
    struct type_entry entry = {.parent = handle};
    while (entry.parent && !type_log_has(entry.parent, false) &&
           log_class(source, entry.parent, &entry)) {
    }
}

static void log_with_relatives(struct type_source *source, uint64_t handle)
{
    ARRAY(uint64_t) handles = {0};
    *ARRAY_PUSH(source->arena, &handles) = handle;
    struct map seen = {.arena = source->arena};
    for (uint32_t next = 0; next < handles.count; next++) {
        struct type_entry entry;
        handle = handles.items[next];
        if (!handle || map_insert(&seen, handle)->value++ ||
            !(log_class(source, handle, &entry) || identify_array(source->arena, handle, &entry)))
            continue;
        *ARRAY_PUSH(source->arena, &handles) = entry.parent;
        for (uint32_t index = 0; index < entry.argument_count; index++)
            *ARRAY_PUSH(source->arena, &handles) = entry.arguments[index];
    }
}

void coreclr_class_loaded(uintptr_t handle)
{
    type_log_run((struct type_source){coreclr_identify_type}, log_with_bases, handle);
}

void coreclr_log_type(uintptr_t handle)
{
    if (!type_log_has(handle, false))
        type_log_run((struct type_source){coreclr_identify_type}, log_with_relatives, handle);
}
