#include "jit/coreclr/description.h"

#include "jit/base/memory.h"
#include "jit/coreclr/definitions.h"
#include "jit/coreclr/importer.h"
#include "jit/coreclr/runtime.h"

enum {
    CLASS_DEPTH_LIMIT = 64,
};

struct source_context {
    struct description *description;
    struct coreclr_module *module;
};

static const char *class_name(struct description *description, uintptr_t handle, unsigned depth);

static bool succeeds(struct description *description, struct error *error)
{
    if (!description->error)
        description->error = error;
    else
        error_destroy(error);
    return !error;
}

static void *allocated(struct description *description, void *block)
{
    succeeds(description, block ? NULL : &error_no_memory);
    return block;
}

static struct coreclr_module *use_module(struct description *description, uintptr_t handle)
{
    struct coreclr_module *module = NULL;
    if (!succeeds(description, coreclr_module_find(handle, &module)) || !module->is_collectible)
        return module;
    struct coreclr_module **slot =
        allocated(description, ARRAY_PUSH(&description->arena, &description->collectible_modules));
    if (slot)
        *slot = module;
    return module;
}

static bool find_class(struct description *description, uintptr_t handle, struct definition *type)
{
    return succeeds(description, definition_of_class(handle, &description->arena, type)) &&
           type->module;
}

static struct type_identity import_type(void *opaque, uint32_t token)
{
    const struct source_context *context = opaque;
    struct type_identity type = {"", "?", 0};
    succeeds(context->description, importer_find_type(context->module->handle, token,
                                                      &context->description->arena, &type));
    return type;
}

static uint32_t find_runtime_type(void *opaque, uint64_t handle, struct name_source *source);

static bool make_source(struct description *description, struct coreclr_module *module,
                        struct name_source *source)
{
    struct source_context *context =
        allocated(description, ARENA_NEW(&description->arena, struct source_context, 1));
    if (!context || !module)
        return false;
    *context = (struct source_context){description, module};
    *source =
        (struct name_source){&module->assembly.metadata, import_type, find_runtime_type, context};
    return true;
}

static uint32_t find_runtime_type(void *opaque, uint64_t handle, struct name_source *source)
{
    struct description *description = ((struct source_context *)opaque)->description;
    struct definition type;
    bool is_found = find_class(description, handle, &type) &&
                    make_source(description, use_module(description, type.module), source);
    return is_found ? type.token : 0;
}

static struct generic_arguments name_arguments(struct description *description,
                                               const struct definition *definition, unsigned depth)
{
    uint32_t count = definition->argument_count;
    const char **names =
        allocated(description, ARENA_NEW(&description->arena, const char *, count));
    if (!names)
        return (struct generic_arguments){0};
    for (uint32_t index = 0; index < count; index++)
        names[index] = class_name(description, definition->arguments[index], depth + 1);
    return (struct generic_arguments){names, count};
}

static bool write_array(struct description *description, struct writer *text, uintptr_t handle,
                        unsigned depth)
{
    uint32_t element_type = 0;
    uintptr_t element = 0;
    uint32_t rank = 0;
    if (INFO_CALL(IS_ARRAY_CLASS, handle, &element_type, &element, &rank) != COM_OK)
        return false;
    const char *name = class_name(description, element, depth + 1);
    writer_text(text, name ? name : "T");
    names_write_array_suffix(text, rank);
    return true;
}

static bool write_class(struct description *description, struct writer *text, uintptr_t handle,
                        unsigned depth)
{
    struct definition type;
    if (!find_class(description, handle, &type))
        return write_array(description, text, handle, depth);
    struct name_source source;
    if (!make_source(description, use_module(description, type.module), &source))
        return false;
    names_write_type(text, &source, type.token, name_arguments(description, &type, depth));
    return true;
}

// NULL for what stands in for any reference type in shared code, which then shows as its parameter.
static const char *class_name(struct description *description, uintptr_t handle, unsigned depth)
{
    if (!handle || depth > CLASS_DEPTH_LIMIT)
        return handle ? "..." : NULL;
    const struct map_entry *known = map_find(&description->class_names, handle);
    if (known)
        return known->pointer;
    AUTO_WRITER struct writer text = {0};
    if (!write_class(description, &text, handle, depth) ||
        !allocated(description, (void *)writer_as_string(&text)) ||
        strcmp((const char *)text.data, "__Canon") == 0)
        return NULL;
    char *name = allocated(description, arena_copy(&description->arena, text.data, text.size + 1));
    // Arguments may repeat at every level, which would take exponential time.
    struct map_entry *entry = allocated(description, map_insert(&description->class_names, handle));
    if (entry)
        entry->pointer = name;
    return name;
}

static struct error *describe_array_method(struct description *description, uintptr_t handle)
{
    const char *type = class_name(description, class_of_method(handle), 0);
    if (!type)
        return error_create("a method has neither metadata nor an array type");
    const char *name = array_method_name(handle);
    description->method = (struct method){
        .flags = METHOD_STUB,
        .name = name,
        .type = type,
        .display = allocated(description, arena_format(&description->arena, "%s.%s", type, name)),
        .parameters = "",
    };
    return NULL;
}

// Apart, so that only such a method needs the stack for its name.
__attribute__((noinline)) static struct error *
describe_dynamic_method(struct description *description, uintptr_t handle)
{
    static const char stub_prefix[] = "IL_STUB_";
    char16_t wide_name[NAME_SIZE_LIMIT];
    uintptr_t module = 0;
    struct bytes signature = {0};
    uint32_t signature_size = 0;
    uint32_t length = 0;
    wide_name[0] = 0;
    INFO_CALL(GET_DYNAMIC_FUNCTION_INFO, handle, &module, &signature.data, &signature_size,
              (uint32_t)COUNT_OF(wide_name), &length, wide_name);
    wide_name[COUNT_OF(wide_name) - 1] = 0;
    signature.size = signature_size;
    const char *name = com_string(&description->arena, wide_name);
    struct name_source source;
    if (!name || !module || !make_source(description, use_module(description, module), &source))
        return name ? error_create("the runtime does not describe a dynamic method")
                    : &error_no_memory;
    bool is_stub = strncmp(name, stub_prefix, strlen(stub_prefix)) == 0;
    description->method.flags = is_stub ? METHOD_STUB : METHOD_DYNAMIC;
    return names_describe_method(&(struct name_scope){.source = &source},
                                 *name ? name : "<dynamic>", signature, &description->arena,
                                 &description->method);
}

// Managed code that is part of how the runtime throws, or makes a `tail.` call.
static bool is_runtime_glue(const struct method *method)
{
    return strcmp(method->type, "System.Runtime.EH") == 0 ||
           strcmp(method->type, "System.Runtime.StackFrameIterator") == 0 ||
           strcmp(method->type, "System.Runtime.ExceptionServices.InternalCalls") == 0 ||
           strcmp(method->type, "Internal.Runtime.CompilerHelpers.ThrowHelpers") == 0 ||
           strcmp(method->display, TAIL_DISPATCHER) == 0;
}

static struct error *describe_imported_method(struct description *description, uint32_t token,
                                              struct instantiation instantiation)
{
    uintptr_t module = description->module->handle;
    struct imported_method imported = {0};
    TRY(importer_find_method(module, token, &description->arena, &imported));
    struct name_source source;
    if (!make_source(description, description->module, &source))
        return &error_no_memory;
    struct method *method = &description->method;
    method->token = token;
    method->flags = method_flags_from_metadata(imported.name, imported.flags, imported.impl_flags);

    const uint8_t *header = NULL;
    uint32_t size = 0;
    struct il_body body = {0};
    if (INFO_CALL(GET_IL_FUNCTION_BODY, module, token, &header, &size) == COM_OK)
        TRY(il_body_parse((struct bytes){header, size}, &body));
    method->il_size = (uint32_t)body.code.size;
    struct name_scope scope = {&source, imported.type, token, instantiation};
    return names_describe_method(&scope, imported.name, imported.signature, &description->arena,
                                 method);
}

static struct error *describe(struct description *description, uintptr_t handle)
{
    int32_t is_dynamic = 0;
    INFO_CALL(IS_FUNCTION_DYNAMIC, handle, &is_dynamic);
    if (is_dynamic)
        return describe_dynamic_method(description, handle);
    struct definition method;
    TRY(definition_of_method(handle, &description->arena, &method));
    if (!token_row(method.token))
        return describe_array_method(description, handle);

    struct instantiation instantiation = {.method = name_arguments(description, &method, 0)};
    struct definition type;
    if (find_class(description, class_of_method(handle), &type))
        instantiation.type = name_arguments(description, &type, 0);
    struct coreclr_module *module = use_module(description, method.module);
    if (!module)
        return NULL;
    description->module = module;
    description->method.module = &module->module;
    if (!metadata_has(&module->assembly.metadata, method.token))
        return describe_imported_method(description, method.token, instantiation);
    TRY(assembly_describe_method(&module->assembly, method.token, instantiation,
                                 &description->arena, &description->method));
    description->method.flags |= is_runtime_glue(&description->method) ? METHOD_STUB : 0;
    return NULL;
}

struct error *description_init(struct description *description, uintptr_t handle)
{
    description->class_names.arena = &description->arena;
    succeeds(description, describe(description, handle));
    return description->error;
}

void description_deinit(struct description *description)
{
    arena_deinit(&description->arena);
}
