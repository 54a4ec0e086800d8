#include "plugin/inference/lineage.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    TYPE_INTERFACE = 0x20,   // II.23.1.15
    METHOD_NEW_SLOT = 0x100, // II.23.1.10
    METHOD_IS_VIRTUAL = 0x40,
    DEEPEST_ANCESTRY = 100,
};

static const struct ancestry *read_ancestry(struct resolver *resolver, struct known_type type,
                                            uint32_t depth)
{
    if (!type.home || depth == DEEPEST_ANCESTRY)
        return NULL;
    const struct map_entry *known = map_find(&type.home->ancestries, type.token);
    if (known)
        return known->pointer;
    const struct metadata *metadata = &type.home->assembly.metadata;
    if (metadata_get(metadata, TYPE_DEF_FLAGS, type.token) & TYPE_INTERFACE)
        return NULL;
    static const struct ancestry of_object = {0};
    uint32_t extends = metadata_get(metadata, TYPE_DEF_EXTENDS, type.token);
    const struct ancestry *base =
        token_row(extends)
            ? read_ancestry(resolver, resolver_type(resolver, type.home, extends), depth + 1)
            : &of_object;
    struct ancestry *ancestry = NULL;
    if (base) {
        uint64_t *classes = ARENA_NEW(resolver->arena, uint64_t, base->count + 1);
        for (uint32_t index = 0; index < base->count; index++)
            classes[index] = base->classes[index];
        classes[base->count] = type.home->module->id << 32 | type.token;
        ancestry = ARENA_NEW(resolver->arena, struct ancestry, 1);
        *ancestry = (struct ancestry){classes, base->count + 1};
    }
    map_insert(&type.home->ancestries, type.token)->pointer = ancestry;
    return ancestry;
}

const struct ancestry *ancestry_read(struct resolver *resolver, struct known_type type)
{
    return read_ancestry(resolver, type, 0);
}

// An override says `int` or `U` where its declaration says `T`.
static uint64_t hash_parameter(const struct metadata *metadata, struct reader *reader)
{
    AUTO_WRITER struct writer text = {0};
    resolver_write_type(&text, metadata, reader);
    const char *written = writer_as_string(&text);
    for (const char *mark = written; mark && (mark = strchr(mark, '!')); mark += 2) {
        if (mark[1] != '!')
            return 0;
    }
    return written && !reader->failed ? XXH3_64bits(written, text.size) | 1 : 0;
}

const struct lineage *lineage_read(struct resolver *resolver, const struct method *method)
{
    struct known_assembly *home = resolver_assembly(resolver, method->module);
    const struct metadata *metadata = home ? &home->assembly.metadata : NULL;
    if (!home || token_table(method->token) != TABLE_METHOD_DEF ||
        !metadata_has(metadata, method->token))
        return NULL;
    const struct map_entry *known = map_find(&home->lineages, method->token);
    if (known)
        return known->pointer;
    struct reader reader =
        reader_at(metadata_blob(metadata, METHOD_DEF_SIGNATURE, method->token), 0);
    struct method_signature signature = signature_method(&reader);
    signature_skip_type(&reader);
    if (signature.parameter_count > reader_remaining(&reader))
        return NULL;
    uint64_t *parameters = ARENA_NEW(resolver->arena, uint64_t, signature.parameter_count);
    for (uint32_t index = 0; index < signature.parameter_count; index++)
        parameters[index] = hash_parameter(metadata, &reader);
    uint32_t type = metadata_list_owner(metadata, TYPE_DEF_METHODS, method->token);
    struct lineage lineage = {
        .owner = read_ancestry(resolver, (struct known_type){type ? home : NULL, type}, 0),
        .generic_count = signature.generic_count,
        .parameters = parameters,
        .parameter_count = signature.parameter_count,

    };
    void *kept = arena_copy(resolver->arena, &lineage, sizeof(lineage));
    map_insert(&home->lineages, method->token)->pointer = kept;
    return kept;
}

bool ancestry_derives_from(const struct ancestry *class, const struct ancestry *base)
{
    return class->count >= base->count &&
           class->classes[base->count - 1] == base->classes[base->count - 1];
}

// A class need not implement an interface itself to give a subclass the method for it.
bool lineage_may_override(const struct lineage *method, const struct lineage *declaration)
{
    if (!method || !declaration)
        return true;
    if ((method->owner && declaration->owner &&
         !ancestry_derives_from(method->owner, declaration->owner)) ||
        method->generic_count != declaration->generic_count ||
        method->parameter_count != declaration->parameter_count)
        return false;
    for (uint32_t index = 0; index < method->parameter_count; index++) {
        uint64_t own = method->parameters[index];
        uint64_t declared = declaration->parameters[index];
        if (own && declared && own != declared)
            return false;
    }
    return true;
}

static bool has_same_parameters(const struct lineage *first, const struct lineage *second)
{
    if (!first || first->generic_count != second->generic_count ||
        first->parameter_count != second->parameter_count)
        return false;
    for (uint32_t index = 0; index < first->parameter_count; index++) {
        if (!first->parameters[index] || first->parameters[index] != second->parameters[index])
            return false;
    }
    return true;
}

struct namesakes {
    uint32_t alike; // virtual methods with the same parameters
    bool has_new_slot;
};

static struct namesakes find_namesakes(struct resolver *resolver, uint64_t class, const char *name,
                                       const struct lineage *lineage)
{
    struct known_assembly *home = resolver_assembly(resolver, &(struct module){class >> 32});
    const struct metadata *metadata = &home->assembly.metadata;
    struct token_range rows = metadata_list(metadata, TYPE_DEF_METHODS, (uint32_t) class);
    struct namesakes found = {0};
    for (uint32_t token = rows.first; token < rows.end; token++) {
        uint32_t flags = metadata_get(metadata, METHOD_DEF_FLAGS, token);
        if (!(flags & METHOD_IS_VIRTUAL) ||
            strcmp(metadata_string(metadata, METHOD_DEF_NAME, token), name) != 0)
            continue;
        const struct lineage *other =
            lineage_read(resolver, &(struct method){.module = home->module, .token = token});
        found.alike += has_same_parameters(other, lineage);
        found.has_new_slot |= flags & METHOD_NEW_SLOT;
    }
    return found;
}

// Parameters are told apart by their types' short names, so overloads may look alike.
bool lineage_is_overridden(struct resolver *resolver, const struct ancestry *class,
                           const struct method *method)
{
    const struct lineage *lineage = lineage_read(resolver, method);
    if (!lineage || !lineage->owner || class == lineage->owner ||
        !ancestry_derives_from(class, lineage->owner))
        return false;
    uint32_t alike = 0;
    for (uint32_t depth = 0; depth < class->count; depth++) {
        struct namesakes found =
            find_namesakes(resolver, class->classes[depth], method->name, lineage);
        bool is_below = depth >= lineage->owner->count;
        if (found.alike > 1 || (is_below && found.has_new_slot))
            return false;
        alike += is_below * found.alike;
    }
    return alike;
}

bool ancestry_meet(const struct ancestry **known, const struct ancestry *other)
{
    if (other && (!*known || ancestry_derives_from(other, *known)))
        *known = other;
    return !other || ancestry_derives_from(*known, other);
}
