#include "plugin/values/enum_search.h"

enum {
    FORWARDING_LIMIT = 8,
};

const char *enum_search_assembly_of(const struct metadata *metadata, uint32_t token)
{
    for (int depth = 0; token_table(token) == TABLE_TYPE_REF && depth < NESTING_LIMIT; depth++)
        token = metadata_get(metadata, TYPE_REF_SCOPE, token);
    return metadata_string(metadata, ASSEMBLY_REF_NAME, token);
}

static uint32_t find_definition(struct arena *arena, const struct metadata *metadata,
                                const char *definition)
{
    const char *dot = strrchr(definition, '.');
    struct token_range rows = metadata_rows(metadata, TABLE_TYPE_DEF);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        if (strcmp(metadata_string(metadata, TYPE_DEF_NAME, row), dot ? dot + 1 : definition) ==
                0 &&
            strcmp(type_definition_name(arena, &(struct name_source){metadata}, row), definition) ==
                0)
            return row;
    }
    return 0;
}

// The assembly to which a facade forwards the type, or the one around it; empty if there is none.
static const char *find_forwarding(struct arena *arena, const struct metadata *metadata,
                                   const char *definition)
{
    struct token_range rows = metadata_rows(metadata, TABLE_EXPORTED_TYPE);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        const char *name = metadata_string(metadata, EXPORTED_TYPE_NAME, row);
        const char *name_space = metadata_string(metadata, EXPORTED_TYPE_NAMESPACE, row);
        uint32_t target = metadata_get(metadata, EXPORTED_TYPE_IMPLEMENTATION, row);
        if (token_table(target) != TABLE_ASSEMBLY_REF || !strstr(definition, name))
            continue;
        name = *name_space ? arena_format(arena, "%s.%s", name_space, name) : name;
        size_t length = strlen(name);
        if (strncmp(definition, name, length) == 0 && strchr(".", definition[length]))
            return metadata_string(metadata, ASSEMBLY_REF_NAME, target);
    }
    return "";
}

static const struct metadata *open_beside(const struct enum_search *search, const char *neighbour,
                                          const char *assembly)
{
    const char *slash = strrchr(neighbour, '/');
    if (!slash || strchr(assembly, '/'))
        return NULL;
    const char *path =
        arena_format(search->arena, "%.*s/%s.dll", (int)(slash - neighbour), neighbour, assembly);
    return metadata_cache_find(&search->table->metadata, &(struct type_module){.path = path});
}

static const struct metadata *open_assembly(const struct enum_search *search, const char *assembly)
{
    const struct map *modules = &search->table->modules;
    for (size_t slot = 0; slot < modules->capacity; slot++) {
        const struct metadata *loaded =
            type_table_metadata(search->table, modules->entries[slot].key);
        if (loaded && strcmp(metadata_string(loaded, ASSEMBLY_NAME, token_make(TABLE_ASSEMBLY, 1)),
                             assembly) == 0)
            return loaded;
    }
    const struct metadata *found = open_beside(search, search->home_path, assembly);
    for (size_t slot = 0; !found && slot < modules->capacity; slot++) {
        const struct type_module *module = modules->entries[slot].pointer;
        found = module ? open_beside(search, module->path, assembly) : NULL;
    }
    return found;
}

static const struct metadata *open_core_library(struct type_table *table)
{
    for (uint32_t index = 0; index < table->entries.count; index++) {
        if (strcmp(table->entries.items[index]->definition, OBJECT_TYPE_NAME) == 0)
            return type_table_metadata(table, table->entries.items[index]->module.id);
    }
    return NULL;
}

static struct enum_description describe_if_enum(struct arena *arena,
                                                const struct metadata *metadata, uint32_t token)
{
    uint32_t base = metadata_get(metadata, TYPE_DEF_EXTENDS, token);
    bool is_enum =
        base && strcmp(type_definition_name(arena, &(struct name_source){metadata}, base),
                       ENUM_TYPE_NAME) == 0;
    return is_enum ? enum_describe(arena, metadata, token) : (struct enum_description){0};
}

// ECMA-335, II.23.3: a name with no assembly is the home's, or else the core library's. So are most
// of those behind a facade whose file is gone.
struct enum_description enum_search_find(const struct enum_search *search, const char *definition,
                                         const char *assembly)
{
    const struct metadata *metadata = *assembly ? open_assembly(search, assembly) : search->home;
    for (int depth = 0; depth < FORWARDING_LIMIT; depth++) {
        bool is_last = !metadata;
        if (is_last && !(metadata = open_core_library(search->table)))
            break;
        uint32_t token = find_definition(search->arena, metadata, definition);
        if (token)
            return describe_if_enum(search->arena, metadata, token);
        if (is_last)
            break;
        assembly = find_forwarding(search->arena, metadata, definition);
        metadata = *assembly ? open_assembly(search, assembly) : NULL;
    }
    return (struct enum_description){0};
}

struct enum_description enum_search_follow(const struct enum_search *search,
                                           const struct type *type)
{
    // A generic argument has its token in some other module.
    struct name_source home = {search->home};
    bool is_here =
        metadata_has(search->home, type->token) &&
        strcmp(type_definition_name(search->arena, &home, type->token), type->definition) == 0;
    if (is_here && token_table(type->token) == TABLE_TYPE_DEF)
        return describe_if_enum(search->arena, search->home, type->token);
    return is_here ? enum_search_find(search, type->definition,
                                      enum_search_assembly_of(search->home, type->token))
                   : (struct enum_description){0};
}
