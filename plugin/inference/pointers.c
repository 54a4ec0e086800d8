#include "plugin/inference/pointers.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

struct pointer_site {
    struct bytes code;
    uint32_t offset;
    const struct pointer_site *next; // for a method of the same name
};

void pointers_add_at(struct resolver *resolver, struct known_assembly *home, struct bytes code,
                     uint32_t offset, taken_addresses *addresses)
{
    struct il_instruction load;
    struct il_instruction next;
    const struct known_method *target =
        il_decode(code, offset, &load) ? resolver_method(resolver, home, load.token) : NULL;
    if (!target)
        return;
    bool is_wrapped = il_decode(code, offset + load.size, &next) && next.opcode == IL_NEWOBJ;
    const struct known_method *constructor =
        is_wrapped ? resolver_method(resolver, home, next.token) : NULL;
    *ARRAY_PUSH(resolver->arena, addresses) =
        (struct taken_address){&target->method, constructor ? &constructor->method : NULL};
}

static uint64_t name_key(const struct metadata *metadata, uint32_t token)
{
    if (token_table(token) == TABLE_METHOD_SPEC)
        token = metadata_get(metadata, METHOD_SPEC_METHOD, token);
    const char *name = metadata_string(
        metadata, token_table(token) == TABLE_MEMBER_REF ? MEMBER_REF_NAME : METHOD_DEF_NAME,
        token);
    return XXH3_64bits(name, strlen(name)) | 1;
}

static void index_body(struct resolver *resolver, struct known_assembly *home, struct bytes code)
{
    static const uint8_t encoded_ldftn[] = {0xfe, IL_LDFTN & UINT8_MAX};
    if (!code.size || !memmem(code.data, code.size, encoded_ldftn, sizeof(encoded_ldftn)))
        return;
    struct il_instruction instruction;
    for (uint32_t offset = 0; il_decode(code, offset, &instruction); offset += instruction.size) {
        if (instruction.opcode != IL_LDFTN)
            continue;
        struct map_entry *entry =
            map_insert(&home->pointer_sites, name_key(&home->assembly.metadata, instruction.token));
        struct pointer_site site = {code, offset, entry->pointer};
        entry->pointer = arena_copy(resolver->arena, &site, sizeof(site));
    }
}

void pointers_add_to(struct resolver *resolver, const struct known_method *method,
                     taken_addresses *addresses)
{
    struct known_assembly *home = method->home;
    const struct metadata *metadata = &home->assembly.metadata;
    struct token_range rows = metadata_rows(metadata, TABLE_METHOD_DEF);
    for (uint32_t token = rows.first; !home->has_pointer_sites && token < rows.end; token++) {
        struct il_body body;
        error_destroy(assembly_method_body(&home->assembly, token, &body));
        index_body(resolver, home, body.code);
    }
    home->has_pointer_sites = true;

    const struct map_entry *entry =
        map_find(&home->pointer_sites, name_key(metadata, method->method.token));
    for (const struct pointer_site *site = entry ? entry->pointer : NULL; site; site = site->next) {
        struct il_instruction load;
        if (il_decode(site->code, site->offset, &load) &&
            resolver_method(resolver, home, load.token) == method)
            pointers_add_at(resolver, home, site->code, site->offset, addresses);
    }
}

bool pointers_may_be_reflected(struct resolver *resolver)
{
    for (uint32_t index = 0; resolver && index < resolver->count; index++) {
        const struct known_assembly *known =
            resolver_assembly(resolver, resolver->assemblies[index].module);
        if (!known)
            return true;
        const struct metadata *metadata = &known->assembly.metadata;
        struct token_range rows = metadata_rows(metadata, TABLE_MEMBER_REF);
        for (uint32_t token = rows.first; token < rows.end; token++) {
            if (strcmp(metadata_string(metadata, MEMBER_REF_NAME, token), DELEGATE_BINDER) == 0)
                return true;
        }
    }
    return !resolver;
}
