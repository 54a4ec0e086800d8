#include "plugin/inference/known_objects.h"

#include "jit/metadata/signature.h"

enum {
    FIELD_INIT_ONLY = 0x20, // II.23.1.5
};

struct known_value known_object_at(struct resolver *resolver, const struct heap_reader *heap,
                                   uint64_t address)
{
    struct module module = {0};
    uint32_t token;
    if (!address || !heap->identify(heap->context, address, &module.id, &token))
        return (struct known_value){address ? KNOWN_NOTHING : KNOWN_NULL};
    struct known_type type = {resolver_assembly(resolver, &module), token};
    return (struct known_value){KNOWN_OBJECT, .is_exact = true,
                                .class = ancestry_read(resolver, type), .address = address};
}

struct known_field known_field_find(struct resolver *resolver, struct known_assembly *assembly,
                                    uint32_t token)
{
    const struct metadata *metadata = &assembly->assembly.metadata;
    if (token_table(token) != TABLE_MEMBER_REF)
        return (struct known_field){assembly, token};
    const char *name = metadata_string(metadata, MEMBER_REF_NAME, token);
    struct known_type owner =
        resolver_type(resolver, assembly, metadata_get(metadata, MEMBER_REF_PARENT, token));
    if (!owner.home)
        return (struct known_field){0};
    metadata = &owner.home->assembly.metadata;
    struct token_range rows = metadata_list(metadata, TYPE_DEF_FIELDS, owner.token);
    struct known_field found = {0};
    uint32_t matches = 0;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        if (strcmp(metadata_string(metadata, FIELD_NAME, row), name) == 0)
            found = (struct known_field){matches++ ? NULL : owner.home, row};
    }
    return found;
}

bool known_field_is_readonly(struct known_field field)
{
    return metadata_get(&field.home->assembly.metadata, FIELD_FLAGS, field.token) & FIELD_INIT_ONLY;
}

struct reader known_field_type(struct known_field field)
{
    return reader_at(metadata_blob(&field.home->assembly.metadata, FIELD_SIGNATURE, field.token),
                     1);
}

bool known_type_is_reference(struct reader type)
{
    enum element_type element = signature_element(&type);
    if (element == ELEMENT_GENERIC_INSTANCE)
        element = signature_element(&type);
    return element == ELEMENT_CLASS || element == ELEMENT_OBJECT || element == ELEMENT_STRING;
}

struct known_value known_object_field(struct resolver *resolver, const struct heap_reader *heap,
                                      struct known_value object, struct known_assembly *assembly,
                                      uint32_t token)
{
    static const uint8_t sizes[] = {
        [ELEMENT_BOOLEAN] = 1, [ELEMENT_CHAR] = 2, [ELEMENT_I1] = 1, [ELEMENT_U1] = 1,
        [ELEMENT_I2] = 2,      [ELEMENT_U2] = 2,   [ELEMENT_I4] = 4, [ELEMENT_U4] = 4,
        [ELEMENT_I8] = 8,      [ELEMENT_U8] = 8};
    struct known_field field =
        object.address ? known_field_find(resolver, assembly, token) : (struct known_field){0};
    if (!field.home || !known_field_is_readonly(field))
        return (struct known_value){0};
    struct reader type = known_field_type(field);
    bool is_reference = known_type_is_reference(type);
    enum element_type element = signature_element(&type);
    size_t size = is_reference ? sizeof(uint64_t) : element < sizeof(sizes) ? sizes[element] : 0;
    uint64_t bits = 0;
    if (!size || !heap->read_field(heap->context, object.address, field.home->module->id,
                                   field.token, size, &bits))
        return (struct known_value){0};
    return is_reference
               ? known_object_at(resolver, heap, bits)
               : known_integer_of(bits, size, element == ELEMENT_I1 || element == ELEMENT_I2);
}
