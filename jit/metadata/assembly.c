#include "jit/metadata/assembly.h"

// ECMA-335, II.23.1.10 and II.23.1.11
enum {
    ATTRIBUTE_STATIC = 0x0010,
    ATTRIBUTE_VIRTUAL = 0x0040,
    ATTRIBUTE_PINVOKE = 0x2000,
    IMPL_CODE_TYPE_MASK = 0x0003,
    IMPL_IL = 0x0000,
    IMPL_RUNTIME = 0x0003,
    IMPL_NO_INLINING = 0x0008,
    IMPL_AGGRESSIVE_INLINING = 0x0100,
    IMPL_INTERNAL_CALL = 0x1000,
};

struct error *assembly_open(struct assembly *assembly, struct bytes bytes, enum pe_layout layout)
{
    *assembly = (struct assembly){0};
    TRY(pe_open(&assembly->image, bytes, layout));
    return metadata_open(&assembly->metadata, assembly->image.metadata);
}

void assembly_deinit(struct assembly *assembly)
{
    pdb_deinit(&assembly->pdb);
    mdb_deinit(&assembly->mdb);
}

struct error *assembly_describe(struct assembly *assembly, struct module *module)
{
    const struct metadata *metadata = &assembly->metadata;
    uint32_t module_row = token_make(TABLE_MODULE, 1);
    module->name = metadata_string(metadata, ASSEMBLY_NAME, token_make(TABLE_ASSEMBLY, 1));
    if (!*module->name)
        module->name = metadata_string(metadata, MODULE_NAME, module_row);
    struct bytes mvid = metadata_guid(metadata, MODULE_MVID, module_row);
    if (mvid.data)
        memcpy(module->mvid, mvid.data, sizeof(module->mvid));
    TRY(pdb_find(&assembly->pdb, &assembly->image, module->path, &module->symbols));
    enum symbols_state of_mdb = SYMBOLS_MISSING;
    if (module->symbols != SYMBOLS_LOADED)
        TRY(mdb_find(&assembly->mdb, module->path, module->mvid, &of_mdb));
    if (of_mdb != SYMBOLS_MISSING)
        module->symbols = of_mdb;
    return NULL;
}

struct error *assembly_sequence_points(const struct assembly *assembly, uint32_t token,
                                       struct arena *arena, struct sequence_points *points)
{
    return assembly->mdb.methods.size ? mdb_sequence_points(&assembly->mdb, token, arena, points)
                                      : pdb_sequence_points(&assembly->pdb, token, arena, points);
}

uint32_t method_flags_from_metadata(const char *name, uint32_t flags, uint32_t impl_flags)
{
    uint32_t result = 0;
    if (impl_flags & IMPL_NO_INLINING)
        result |= METHOD_NO_INLINING;
    if (impl_flags & IMPL_AGGRESSIVE_INLINING)
        result |= METHOD_AGGRESSIVE_INLINING;
    if (flags & ATTRIBUTE_STATIC)
        result |= METHOD_STATIC;
    if (flags & ATTRIBUTE_VIRTUAL)
        result |= METHOD_VIRTUAL;
    if ((flags & ATTRIBUTE_PINVOKE) || (impl_flags & IMPL_INTERNAL_CALL))
        result |= METHOD_NATIVE;
    // Only a delegate's members are left to the runtime in this way (II.14.6).
    if ((impl_flags & IMPL_CODE_TYPE_MASK) == IMPL_RUNTIME)
        result |= strcmp(name, "Invoke") == 0 ? METHOD_DELEGATE_INVOKE : METHOD_NATIVE;
    return result;
}

struct error *assembly_method_body(const struct assembly *assembly, uint32_t token,
                                   struct il_body *body)
{
    *body = (struct il_body){0};
    uint32_t rva = metadata_get(&assembly->metadata, METHOD_DEF_RVA, token);
    uint32_t impl_flags = metadata_get(&assembly->metadata, METHOD_DEF_IMPL_FLAGS, token);
    if (!rva || (impl_flags & IMPL_CODE_TYPE_MASK) != IMPL_IL)
        return NULL;
    return il_body_parse(pe_bytes_at(&assembly->image, rva), body);
}

struct error *assembly_describe_method(const struct assembly *assembly, uint32_t token,
                                       struct instantiation instantiation, struct arena *arena,
                                       struct method *method)
{
    const struct metadata *metadata = &assembly->metadata;
    uint32_t type = metadata_list_owner(metadata, TYPE_DEF_METHODS, token);
    if (!type)
        return error_create("the assembly has no method 0x%08x", token);
    const char *name = metadata_string(metadata, METHOD_DEF_NAME, token);
    method->token = token;
    method->flags =
        method_flags_from_metadata(name, metadata_get(metadata, METHOD_DEF_FLAGS, token),
                                   metadata_get(metadata, METHOD_DEF_IMPL_FLAGS, token));
    // A method keeps its name when its body is unreadable, as in a protected assembly.
    struct il_body body;
    error_destroy(assembly_method_body(assembly, token, &body));
    method->il_size = (uint32_t)body.code.size;

    struct name_source source = {.metadata = metadata};
    struct name_scope scope = {&source, type, token, instantiation};
    return names_describe_method(&scope, name, metadata_blob(metadata, METHOD_DEF_SIGNATURE, token),
                                 arena, method);
}

struct bytes assembly_call_signature(const struct assembly *assembly, uint32_t token)
{
    const struct metadata *metadata = &assembly->metadata;
    if (token_table(token) == TABLE_METHOD_SPEC)
        token = metadata_get(metadata, METHOD_SPEC_METHOD, token);
    if (token_table(token) == TABLE_METHOD_DEF)
        return metadata_blob(metadata, METHOD_DEF_SIGNATURE, token);
    if (token_table(token) == TABLE_MEMBER_REF)
        return metadata_blob(metadata, MEMBER_REF_SIGNATURE, token);
    return metadata_blob(metadata, STANDALONE_SIG_SIGNATURE, token);
}
