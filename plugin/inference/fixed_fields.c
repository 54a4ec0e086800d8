#include "plugin/inference/fixed_fields.h"

#include "jit/base/memory.h"
#include "plugin/inference/il_takers.h"

struct audit {
    struct resolver *resolver;
    struct known_field field;
    bool is_array;
    const struct known_method *constructor;
    uint32_t store_offset;
    uint32_t store_count;
};

// Code that names none of these types cannot get at a static field by its name.
static bool may_reflect_on_fields(const struct metadata *metadata)
{
    static const char *const types[] = {"FieldInfo", "BindingFlags", "MemberExpression",
                                        "UnsafeAccessorAttribute", "NewLateBinding"};
    struct token_range rows = metadata_rows(metadata, TABLE_TYPE_REF);
    for (uint32_t token = rows.first; token < rows.end; token++) {
        const char *name = metadata_string(metadata, TYPE_REF_NAME, token);
        for (size_t index = 0; index < COUNT_OF(types); index++) {
            if (strcmp(name, types[index]) == 0)
                return true;
        }
    }
    return false;
}

static bool is_all_in_the_open(struct resolver *resolver)
{
    for (uint32_t index = 0; !resolver->is_searched_for_reflection && index < resolver->count;
         index++) {
        const struct module *module = resolver->assemblies[index].module;
        const struct known_assembly *known =
            module->is_framework ? NULL : resolver_assembly(resolver, module);
        resolver->may_reflect_on_fields |=
            !module->is_framework && (!known || may_reflect_on_fields(&known->assembly.metadata));
    }
    resolver->is_searched_for_reflection = true;
    return !resolver->may_reflect_on_fields;
}

static bool only_reads_items(const struct assembly *assembly, struct bytes code, uint32_t offset)
{
    struct il_instruction taker;
    return il_find_taker(assembly, code, offset, &taker) &&
           (taker.opcode == IL_LDELEM_REF || taker.opcode == IL_LDELEM || taker.opcode == IL_LDLEN);
}

// Whether one method leaves the field alone. `token` is what its assembly calls the field.
static bool audit_method(struct audit *audit, struct known_assembly *home, uint32_t method,
                         uint32_t token)
{
    struct il_body body;
    error_destroy(assembly_method_body(&home->assembly, method, &body));
    if (!body.code.size || !memmem(body.code.data, body.code.size, &token, sizeof(token)))
        return true;
    bool is_constructor = home == audit->field.home && method == audit->constructor->method.token;
    struct il_instruction use;
    for (uint32_t at = 0; il_decode(body.code, at, &use); at += use.size) {
        bool names_field =
            (use.opcode >= IL_LDFLD && use.opcode <= IL_STSFLD) || use.opcode == IL_LDTOKEN;
        if (!names_field || use.token != token)
            continue;
        if (use.opcode == IL_STSFLD && is_constructor) {
            audit->store_offset = at;
            audit->store_count++;
        } else if (use.opcode != IL_LDSFLD ||
                   (audit->is_array &&
                    !only_reads_items(&home->assembly, body.code, at + use.size))) {
            return false;
        }
    }
    return true;
}

static bool audit_token(struct audit *audit, struct known_assembly *home, uint32_t token,
                        struct token_range methods)
{
    while (methods.first < methods.end && audit_method(audit, home, methods.first, token))
        methods.first++;
    return methods.first >= methods.end;
}

static bool audit_methods(struct audit *audit, struct known_assembly *home,
                          struct token_range methods)
{
    const struct metadata *metadata = &home->assembly.metadata;
    const char *name =
        metadata_string(&audit->field.home->assembly.metadata, FIELD_NAME, audit->field.token);
    struct token_range rows = metadata_rows(metadata, TABLE_MEMBER_REF);
    for (uint32_t token = rows.first; token < rows.end; token++) {
        if (strcmp(metadata_string(metadata, MEMBER_REF_NAME, token), name) != 0)
            continue;
        struct known_field named = known_field_find(audit->resolver, home, token);
        bool is_another =
            named.home && (named.home != audit->field.home || named.token != audit->field.token);
        if (!is_another && !audit_token(audit, home, token, methods))
            return false;
    }
    return home != audit->field.home || audit_token(audit, home, audit->field.token, methods);
}

static bool audit_program(struct audit *audit)
{
    struct resolver *resolver = audit->resolver;
    bool is_fixed = !audit->field.home->module->is_framework && is_all_in_the_open(resolver);
    for (uint32_t index = 0; is_fixed && index < resolver->count; index++) {
        struct known_assembly *home = &resolver->assemblies[index];
        is_fixed =
            home->module->is_framework ||
            audit_methods(audit, home, metadata_rows(&home->assembly.metadata, TABLE_METHOD_DEF));
    }
    return is_fixed;
}

bool fixed_field_find_store(struct resolver *resolver, struct known_field field, bool is_array,
                            const struct known_method **constructor, uint32_t *il_offset)
{
    const struct metadata *metadata = &field.home->assembly.metadata;
    struct token_range methods = metadata_list(
        metadata, TYPE_DEF_METHODS, metadata_list_owner(metadata, TYPE_DEF_FIELDS, field.token));
    while (methods.first < methods.end &&
           strcmp(metadata_string(metadata, METHOD_DEF_NAME, methods.first), ".cctor") != 0)
        methods.first++;
    *constructor =
        methods.first < methods.end ? resolver_method(resolver, field.home, methods.first) : NULL;
    struct audit audit = {resolver, field, is_array, *constructor};
    bool is_fixed =
        *constructor && (known_field_is_readonly(field) && !is_array
                             ? audit_methods(&audit, field.home,
                                             (struct token_range){methods.first, methods.first + 1})
                             : audit_program(&audit));
    *il_offset = audit.store_offset;
    return is_fixed && audit.store_count == 1;
}
