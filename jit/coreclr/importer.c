#include "jit/coreclr/importer.h"

#include "jit/coreclr/runtime.h"

// IMetaDataImport, in cor.h
enum {
    IMPORT_GET_TYPE_DEF_PROPS = 12,
    IMPORT_GET_TYPE_REF_PROPS = 14,
    IMPORT_GET_METHOD_PROPS = 30,
    IMPORT_GET_NESTED_CLASS_PROPS = 62,
    OPEN_FOR_READING = 0,
    NAME_CAPACITY = 1024, // the runtime's own limit for a type
};

static const struct guid importer_interface = {
    0x7dac8207, 0xd3ae, 0x4c75, {0x9b, 0x67, 0x92, 0x80, 0x1a, 0x49, 0x7d, 0x44}};

static void release(void **importer)
{
    if (*importer)
        COM_CALL(*importer, COM_RELEASE);
}

static struct error *check(hresult result, uint32_t token)
{
    return result < 0
               ? error_create("the runtime does not describe token 0x%08x (0x%08x)", token, result)
               : NULL;
}

static hresult open_importer(uintptr_t module, void **importer)
{
    return INFO_CALL(GET_MODULE_META_DATA, module, OPEN_FOR_READING, &importer_interface, importer);
}

struct error *importer_find_method(uintptr_t module, uint32_t token, struct arena *arena,
                                   struct imported_method *method)
{
    __attribute__((cleanup(release))) void *importer = NULL;
    TRY(check(open_importer(module, &importer), token));
    char16_t name[NAME_CAPACITY + 1] = {0};
    uint32_t signature_size = 0;
    TRY(check(COM_CALL(importer, IMPORT_GET_METHOD_PROPS, token, &method->type, name, NAME_CAPACITY,
                       NULL, &method->flags, &method->signature.data, &signature_size, NULL,
                       &method->impl_flags),
              token));
    method->signature.size = signature_size;
    method->name = com_string(arena, name);
    return method->name ? NULL : &error_no_memory;
}

struct error *importer_find_type(uintptr_t module, uint32_t token, struct arena *arena,
                                 struct type_identity *type)
{
    __attribute__((cleanup(release))) void *importer = NULL;
    TRY(check(open_importer(module, &importer), token));
    char16_t name[NAME_CAPACITY + 1] = {0};
    uint32_t enclosing = 0;
    if (token_table(token) == TABLE_TYPE_REF) {
        TRY(check(COM_CALL(importer, IMPORT_GET_TYPE_REF_PROPS, token, &enclosing, name,
                           NAME_CAPACITY, NULL),
                  token));
    } else {
        TRY(check(COM_CALL(importer, IMPORT_GET_TYPE_DEF_PROPS, token, name, NAME_CAPACITY, NULL,
                           NULL, NULL),
                  token));
        COM_CALL(importer, IMPORT_GET_NESTED_CLASS_PROPS, token, &enclosing);
    }
    char *full_name = com_string(arena, name);
    if (!full_name)
        return &error_no_memory;
    char *dot = strrchr(full_name, '.');
    if (dot)
        *dot = '\0';
    bool is_nested = token_table(enclosing) == token_table(token) && token_row(enclosing);
    *type = (struct type_identity){dot ? full_name : "", dot ? dot + 1 : full_name,
                                   is_nested ? enclosing : 0};
    return NULL;
}
