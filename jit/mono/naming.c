#include "jit/mono/naming.h"

#include <stdio.h>

#include "jit/mono/layout.h"

enum {
    TYPE_LIMIT = 256, // in one method's name: arguments may repeat at every level
};

struct namer {
    struct arena *arena;
    unsigned type_count;
    struct error *error;
};

static const char *type_name(struct namer *namer, MonoType *type);

static void *allocated(struct namer *namer, const void *block)
{
    if (!block && !namer->error)
        namer->error = &error_no_memory;
    return (void *)block;
}

static struct generic_arguments name_arguments(struct namer *namer,
                                               const struct generic_instance *instance)
{
    const char **names =
        instance ? allocated(namer, ARENA_NEW(namer->arena, const char *, instance->type_argc))
                 : NULL;
    if (!names)
        return (struct generic_arguments){0};
    for (uint32_t index = 0; index < instance->type_argc; index++)
        names[index] = type_name(namer, instance->type_argv[index]);
    return (struct generic_arguments){names, instance->type_argc};
}

static struct instantiation name_instantiation(struct namer *namer, MonoGenericContext *handle)
{
    const struct generic_context *context = (const struct generic_context *)handle;
    if (!context || !layout_is_proven())
        return (struct instantiation){0};
    return (struct instantiation){name_arguments(namer, context->class_inst),
                                  name_arguments(namer, context->method_inst)};
}

static void write_class(struct namer *namer, struct writer *text, MonoClass *type)
{
    const struct image *image = NULL;
    if (!namer->error)
        namer->error = known_image(mono_class_get_image(type), &image);
    uint32_t token = mono_class_get_type_token(type);
    if (namer->error || !metadata_has(&image->assembly.metadata, token))
        writer_text(text, mono_class_get_name(type));
    else
        names_write_type(text, &(struct name_source){&image->assembly.metadata}, token,
                         name_instantiation(namer, mono_class_get_context(type)).type);
}

// NULL for what stands in for any reference type in shared code, which then shows as its parameter.
static const char *type_name(struct namer *namer, MonoType *type)
{
    int kind = mono_type_get_type(type);
    if (kind == MONO_TYPE_VAR || kind == MONO_TYPE_MVAR)
        return NULL;
    if (++namer->type_count > TYPE_LIMIT)
        return "...";
    MonoClass *handle = mono_class_from_mono_type(type);
    AUTO_WRITER struct writer text = {0};
    if (kind == MONO_TYPE_SZARRAY || kind == MONO_TYPE_ARRAY || kind == MONO_TYPE_PTR) {
        const char *item =
            type_name(namer, mono_class_get_type(mono_class_get_element_class(handle)));
        writer_text(&text, item ? item : "T");
        if (kind == MONO_TYPE_PTR)
            writer_u8(&text, '*');
        else
            names_write_array_suffix(&text, (uint32_t)mono_class_get_rank(handle));
    } else {
        write_class(namer, &text, handle);
    }
    const char *name = allocated(namer, writer_as_string(&text));
    return name ? allocated(namer, arena_copy_string(namer->arena, name)) : NULL;
}

static const char *parameter_list(struct namer *namer, MonoMethod *handle)
{
    MonoMethodSignature *signature = mono_method_signature(handle);
    AUTO_WRITER struct writer text = {0};
    void *cursor = NULL;
    for (MonoType *type; signature && (type = mono_signature_get_params(signature, &cursor));) {
        const char *name = type_name(namer, type);
        writer_format(&text, "%s%s%s", text.size ? ", " : "",
                      mono_type_is_byref(type) ? "ref " : "", name ? name : "T");
    }
    const char *list = allocated(namer, writer_as_string(&text));
    return list ? allocated(namer, arena_format(namer->arena, "(%s)", list)) : NULL;
}

static const char *full_type_name(struct namer *namer, MonoClass *type)
{
    MonoClass *outer = mono_class_get_nesting_type(type);
    const char *prefix = mono_class_get_rank(type) ? ""
                         : outer                   ? full_type_name(namer, outer)
                                                   : mono_class_get_namespace(type);
    if (!prefix)
        return NULL;
    return allocated(namer, arena_format(namer->arena, "%s%s%s", prefix, *prefix ? "." : "",
                                         mono_class_get_name(type)));
}

// A method of a type that Reflection.Emit built, or of an array type.
static void describe_without_metadata(struct namer *namer, MonoMethod *handle,
                                      struct method *method)
{
    uint32_t impl_flags = 0;
    uint32_t flags = mono_method_get_flags(handle, &impl_flags);
    method->flags = method_flags_from_metadata(method->name, flags, impl_flags);
    method->type = full_type_name(namer, mono_method_get_class(handle));
    if (method->type)
        method->display =
            allocated(namer, arena_format(namer->arena, "%s.%s", method->type, method->name));
    method->parameters = parameter_list(namer, handle);
}

// Mono's name for a wrapper is "(wrapper KIND) Type:Name". A dynamic method is one kind.
static bool describe_wrapper(struct namer *namer, MonoMethod *handle, struct known_method *known)
{
    char *full_name = mono_method_full_name(handle, false);
    char kind[64] = "";
    sscanf(full_name, "(wrapper %63[^)]", kind);
    mono_free(full_name);
    struct method *method = &known->method;
    if (!*kind)
        return false;
    method->type = "";
    if (strcmp(kind, "dynamic-method") == 0) {
        method->flags = METHOD_DYNAMIC;
        method->display = method->name = *method->name ? method->name : "<dynamic>";
        method->parameters = parameter_list(namer, handle);
        return true;
    }
    known->is_generated = true;
    method->flags = METHOD_STUB;
    method->parameters = "";
    // The wrappers that serve many methods belong to no type of the program's.
    MonoClass *type = mono_method_get_class(handle);
    const char *owner = mono_class_get_name(type);
    const char *name = type == mono_get_object_class() || *owner == '<'
                           ? arena_format(namer->arena, "[%s %s]", kind, method->name)
                           : arena_format(namer->arena, "[%s %s.%s]", kind, owner, method->name);
    method->display = method->name = allocated(namer, name);
    return true;
}

struct error *naming_describe(MonoMethod *handle, struct arena *arena, struct known_method *known)
{
    struct namer namer = {arena};
    struct method *method = &known->method;
    uint32_t token = mono_method_get_token(handle);
    method->name = mono_method_get_name(handle);
    if (!token_row(token) && describe_wrapper(&namer, handle, known))
        return namer.error;

    TRY(known_image(mono_class_get_image(mono_method_get_class(handle)), &known->image));
    method->module = &known->image->module;
    MonoGenericContext *context = mono_method_get_context(handle);
    known->is_generated = context || !token_row(token);
    if (!metadata_has(&known->image->assembly.metadata, token)) {
        method->token = token;
        describe_without_metadata(&namer, handle, method);
        return namer.error;
    }
    struct instantiation instantiation = name_instantiation(&namer, context);
    TRY(namer.error);
    return assembly_describe_method(&known->image->assembly, token, instantiation, arena, method);
}
