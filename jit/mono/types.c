#include "jit/mono/types.h"

#include "jit/mono/known.h"
#include "jit/values/type_log.h"

// MonoObject, MonoString and MonoArray, as Mono's public macros have them.
const struct object_layout types_object_layout = {
    .arrays = {.length = 24, .items = 32, .bounds_pointer = 16},
    .header_size = 16,
    .string_length = 16,
    .string_characters = 20,
    .has_virtual_table = true,
};

enum {
    DEEPEST_NESTING = 4, // static fields may lead round in a circle
};

struct wanted_type {
    MonoClass *handle;
    bool is_laid_out;
};

typedef ARRAY(struct wanted_type) wanted_types;

const uint64_t *types_handles_of(struct arena *arena, const struct generic_instance *instance,
                                 uint32_t *count)
{
    *count = instance ? instance->type_argc : 0;
    uint64_t *handles = ARENA_NEW(arena, uint64_t, *count);
    for (uint32_t index = 0; index < *count; index++)
        handles[index] = (uintptr_t)mono_class_from_mono_type(instance->type_argv[index]);
    return handles;
}

static bool identify_named(struct arena *arena, MonoClass *type, struct type_entry *entry)
{
    const struct image *image = NULL;
    error_destroy(known_image(mono_class_get_image(type), &image));
    const struct generic_context *context =
        (const struct generic_context *)mono_class_get_context(type);
    if (!image || (context && !layout_is_proven()))
        return false;
    entry->module = type_module_of(&image->module, &image->assembly.image);
    entry->token = mono_class_get_type_token(type);
    entry->parent = (uintptr_t)mono_class_get_parent(type);
    entry->arguments =
        types_handles_of(arena, context ? context->class_inst : NULL, &entry->argument_count);
    if (metadata_has(&image->assembly.metadata, entry->token)) {
        entry->definition = type_definition_name(
            arena, &(struct name_source){&image->assembly.metadata}, entry->token);
        return true;
    }
    const char *name_space = mono_class_get_namespace(type);
    entry->definition = arena_format(arena, "%s%s%s", name_space, *name_space ? "." : "",
                                     mono_class_get_name(type));
    return true;
}

bool types_identify(struct type_source *source, uint64_t handle, struct type_entry *entry)
{
    MonoClass *type = (MonoClass *)handle;
    *entry = (struct type_entry){.handle = handle, .definition = ""};
    int kind = mono_type_get_type(mono_class_get_type(type));
    if (kind == MONO_TYPE_VAR || kind == MONO_TYPE_MVAR) {
        // Shared code calls its parameters "T_REF" if they stand for references.
        const char *constraint = strrchr(mono_class_get_name(type), '_');
        entry->definition = type_any_reference.definition;
        return constraint && strcmp(constraint, "_REF") == 0;
    }
    if (kind != MONO_TYPE_SZARRAY && kind != MONO_TYPE_ARRAY)
        return kind != MONO_TYPE_PTR && kind != MONO_TYPE_FNPTR &&
               identify_named(source->arena, type, entry);
    uint64_t element = (uintptr_t)mono_class_get_element_class(type);
    entry->rank = kind == MONO_TYPE_ARRAY ? (uint8_t)mono_class_get_rank(type) : 0;
    entry->arguments = arena_copy(source->arena, &element, sizeof(element));
    entry->argument_count = 1;
    return true;
}

// NULL for a reference or a pointer.
static MonoClass *struct_of(MonoType *type)
{
    int kind = mono_type_get_type(type);
    bool may_be_struct = kind == MONO_TYPE_VALUETYPE || kind == MONO_TYPE_GENERICINST ||
                         kind == MONO_TYPE_TYPEDBYREF;
    MonoClass *handle = may_be_struct ? mono_class_from_mono_type(type) : NULL;
    return handle && mono_class_is_valuetype(handle) ? handle : NULL;
}

static void want(struct arena *arena, wanted_types *wanted, MonoClass *handle, bool is_laid_out)
{
    if (handle)
        *ARRAY_PUSH(arena, wanted) = (struct wanted_type){handle, is_laid_out};
}

static bool is_sized(MonoClass *type)
{
    return mono_class_is_enum(type) ||
           (layout_is_proven() && ((const struct class *)type)->fields_inited);
}

// Asking for the fields of a struct that Mono has not laid out could make it load and initialize
// other types, ahead of the program. Precompiled code gives it the size of one such as DateTime
// without its fields, and those of corlib can be laid out safely from the inside out.
static bool lay_out_harmlessly(MonoClass *type, unsigned depth)
{
    if (is_sized(type))
        return true;
    const struct image *image = NULL;
    if (mono_class_get_image(type) == mono_get_corlib() && !mono_class_get_context(type))
        error_destroy(known_image(mono_get_corlib(), &image));
    if (!image || depth > DEEPEST_NESTING)
        return false;
    const struct metadata *metadata = &image->assembly.metadata;
    uint32_t token = mono_class_get_type_token(type);
    struct token_range rows = metadata_list(metadata, TYPE_DEF_FIELDS, token);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        struct reader signature = reader_at(metadata_blob(metadata, FIELD_SIGNATURE, row), 1);
        enum element_type element = signature_element(&signature);
        uint32_t other = element == ELEMENT_VALUE_TYPE ? signature_token(&signature) : token;
        if (element == ELEMENT_GENERIC_INSTANCE ||
            (other != token &&
             !lay_out_harmlessly(mono_class_get_full(mono_get_corlib(), other, NULL), depth + 1)))
            return false;
    }
    void *cursor = NULL;
    return rows.first < rows.end && mono_class_get_fields(type, &cursor);
}

// Any other struct is logged when it next comes up.
static bool may_lay_out(MonoClass *type)
{
    return !mono_class_is_valuetype(type) || lay_out_harmlessly(type, 0);
}

static uint32_t size_of_enum(MonoClass *type)
{
    MonoType *underlying = mono_class_enum_basetype(type);
    int alignment;
    return underlying ? (uint32_t)mono_type_size(underlying, &alignment) : 0;
}

// Mono counts a struct's offsets and size as if it were boxed.
static void lay_out(struct arena *arena, struct type_entry *entry, wanted_types *wanted)
{
    MonoClass *type = (MonoClass *)entry->handle;
    uint32_t header = mono_class_is_valuetype(type) ? types_object_layout.header_size : 0;
    bool has_names = type_log_names_fields(entry->definition);
    ARRAY(struct type_field) fields = {0};
    void *cursor = NULL;
    for (MonoClassField *field; (field = mono_class_get_fields(type, &cursor));) {
        if (mono_field_get_flags(field) & FIELD_STATIC)
            continue;
        *ARRAY_PUSH(arena, &fields) = (struct type_field){
            mono_class_get_field_token(field), mono_field_get_offset(field) - header,
            has_names ? mono_field_get_name(field) : ""};
        want(arena, wanted, struct_of(mono_field_get_type(field)), true);
    }
    entry->fields = fields.items;
    entry->field_count = fields.count;
    entry->size = (uint32_t)mono_class_instance_size(type) - header;
}

static void log_with_relatives(struct type_source *source, uint64_t handle)
{
    struct arena *arena = source->arena;
    wanted_types wanted = {0};
    want(arena, &wanted, (MonoClass *)handle, true);
    struct map seen = {.arena = arena};
    for (uint32_t next = 0; next < wanted.count; next++) {
        struct wanted_type type = wanted.items[next];
        struct type_entry entry;
        handle = (uintptr_t)type.handle;
        if (map_insert(&seen, handle | type.is_laid_out)->value++ ||
            type_log_has(handle, type.is_laid_out) || !types_identify(source, handle, &entry))
            continue;
        bool is_array = type_entry_is_array(&entry);
        bool is_enum = mono_class_is_enum(type.handle);
        type.is_laid_out = type.is_laid_out && may_lay_out(type.handle);
        if (is_enum)
            entry.size = size_of_enum(type.handle);
        else if (type.is_laid_out && !is_array)
            lay_out(arena, &entry, &wanted);
        type_log_add(source, &entry);
        want(arena, &wanted, (MonoClass *)entry.parent, type.is_laid_out && !is_enum);
        for (uint32_t index = 0; index < entry.argument_count; index++) {
            MonoClass *argument = (MonoClass *)entry.arguments[index];
            want(arena, &wanted, argument,
                 is_array && type.is_laid_out && mono_class_is_valuetype(argument));
        }
    }
}

void types_log_struct(struct type_source *source, MonoType *type)
{
    MonoClass *handle = struct_of(type);
    if (handle && !type_log_has((uintptr_t)handle, true))
        log_with_relatives(source, (uintptr_t)handle);
}

// No object can exist before its virtual table does, for which Mono has laid the class out.
static void on_virtual_table_loaded(MonoProfiler *profiler, MonoVTable *table)
{
    (void)profiler;
    USING_KNOWN;
    type_log_run((struct type_source){types_identify}, log_with_relatives,
                 (uintptr_t)mono_vtable_class(table));
}

void types_watch(MonoProfilerHandle profiler)
{
    type_log_start(&types_object_layout);
    mono_profiler_set_vtable_loaded_callback(profiler, on_virtual_table_loaded);
}
