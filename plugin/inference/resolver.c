#include "plugin/inference/resolver.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "jit/base/file.h"
#include "jit/base/memory.h"

enum {
    METHOD_FINAL = 0x20,        // II.23.1.10
    TYPE_VISIBILITY_MASK = 0x7, // II.23.1.15
    TYPE_PUBLIC = 0x1,
    TOKEN_BITS = 32,
};

// Keeps the ids of methods that are only read from a file apart from those of the store.
#define INFERRED_ID (UINT64_C(1) << 63)

static void init_assembly(struct known_assembly *known, struct arena *arena,
                          const struct module *given)
{
    struct module *module = arena_copy(arena, given, sizeof(*module));
    module->name = arena_copy_string(arena, module->name);
    module->path = arena_copy_string(arena, module->path);
    known->module = module;
    known->methods.arena = arena;
    known->types.arena = arena;
    known->ancestries.arena = arena;
    known->lineages.arena = arena;
    known->pointer_sites.arena = arena;
    known->static_values.arena = arena;
    known->next_lines.arena = arena;
}

static void deinit_assembly(struct known_assembly *known)
{
    assembly_deinit(&known->assembly);
    file_unmap(&known->file);
}

void resolver_init(struct resolver *resolver, struct arena *arena, const struct map *modules)
{
    *resolver = (struct resolver){arena, ARENA_NEW(arena, struct known_assembly, modules->count)};
    for (size_t slot = 0; slot < modules->capacity; slot++) {
        if (modules->entries[slot].key)
            init_assembly(&resolver->assemblies[resolver->count++], arena,
                          modules->entries[slot].pointer);
    }
}

void resolver_deinit(struct resolver *resolver)
{
    for (uint32_t index = 0; index < resolver->count; index++)
        deinit_assembly(&resolver->assemblies[index]);
    for (struct known_assembly *other = resolver->others; other; other = other->next)
        deinit_assembly(other);
}

static struct error *read_assembly(struct known_assembly *known)
{
    struct module found = {.path = known->module->path};
    TRY(file_map(found.path, &known->file));
    TRY(assembly_open(&known->assembly, known->file, PE_FLAT));
    TRY(assembly_describe(&known->assembly, &found));
    if (memcmp(found.mvid, known->module->mvid, sizeof(found.mvid)) != 0)
        return error_create("%s is another build", found.path);
    return NULL;
}

static bool is_readable(struct known_assembly *known)
{
    struct error *error = known->is_opened ? NULL : read_assembly(known);
    known->is_opened = true;
    if (error) {
        assembly_deinit(&known->assembly);
        known->assembly = (struct assembly){0};
    }
    error_destroy(error);
    return known->assembly.image.metadata.size;
}

static struct known_assembly *find_assembly(struct resolver *resolver, const struct module *module)
{
    for (uint32_t index = 0; index < resolver->count; index++) {
        if (resolver->assemblies[index].module->id == module->id)
            return &resolver->assemblies[index];
    }
    struct known_assembly *other = resolver->others;
    while (other && other->module->id != module->id)
        other = other->next;
    if (other)
        return other;
    other = ARENA_NEW(resolver->arena, struct known_assembly, 1);
    init_assembly(other, resolver->arena, module);
    other->next = resolver->others;
    return resolver->others = other;
}

struct known_assembly *resolver_assembly(struct resolver *resolver, const struct module *module)
{
    struct known_assembly *known = module ? find_assembly(resolver, module) : NULL;
    return known && is_readable(known) ? known : NULL;
}

static uint64_t hash_type(const struct metadata *metadata, uint32_t token)
{
    struct name_source source = {.metadata = metadata};
    uint64_t hash = 0;
    for (unsigned depth = 0; token && depth < NESTING_LIMIT; depth++) {
        struct type_identity type = names_identify_type(&source, token);
        hash = XXH3_64bits_withSeed(type.name, strlen(type.name), hash);
        hash = XXH3_64bits_withSeed(type.name_space, strlen(type.name_space), hash);
        token = type.enclosing;
    }
    return hash | 1;
}

static uint32_t find_type_in(struct known_assembly *known, uint64_t hash)
{
    if (!is_readable(known))
        return 0;
    const struct metadata *metadata = &known->assembly.metadata;
    if (!known->types.count) {
        struct token_range rows = metadata_rows(metadata, TABLE_TYPE_DEF);
        for (uint32_t token = rows.first; token < rows.end; token++)
            map_insert(&known->types, hash_type(metadata, token))->value = token;
    }
    const struct map_entry *entry = map_find(&known->types, hash);
    return entry ? (uint32_t)entry->value : 0;
}

static uint32_t outermost(const struct metadata *metadata, uint32_t token)
{
    struct name_source source = {.metadata = metadata};
    for (unsigned depth = 0; depth < NESTING_LIMIT; depth++) {
        uint32_t enclosing = names_identify_type(&source, token).enclosing;
        if (!enclosing)
            break;
        token = enclosing;
    }
    return token;
}

static bool is_exported(const struct metadata *metadata, uint32_t type)
{
    uint32_t flags = metadata_get(metadata, TYPE_DEF_FLAGS, outermost(metadata, type));
    return (flags & TYPE_VISIBILITY_MASK) == TYPE_PUBLIC;
}

// Most references name a facade that only forwards types, which has no code and so is unknown
// here. A type that is not in the named assembly is therefore the framework's public one.
static struct known_type resolve_reference(struct resolver *resolver,
                                           const struct metadata *metadata, uint32_t reference)
{
    uint64_t hash = hash_type(metadata, reference);
    uint32_t scope = metadata_get(metadata, TYPE_REF_SCOPE, outermost(metadata, reference));
    const char *name = metadata_string(metadata, ASSEMBLY_REF_NAME, scope);
    struct known_type named = {0};
    for (uint32_t index = 0; index < resolver->count; index++) {
        struct known_assembly *known = &resolver->assemblies[index];
        uint32_t token = strcmp(known->module->name, name) == 0 ? find_type_in(known, hash) : 0;
        if (token && named.home) // two load contexts each have a copy
            return (struct known_type){0};
        if (token)
            named = (struct known_type){known, token};
    }
    for (uint32_t index = 0; !named.home && index < resolver->count; index++) {
        struct known_assembly *known = &resolver->assemblies[index];
        uint32_t token = known->module->is_framework ? find_type_in(known, hash) : 0;
        if (token && is_exported(&known->assembly.metadata, token))
            named = (struct known_type){known, token};
    }
    return named;
}

// The TypeDef or TypeRef of a member's parent; zero for an array or a type parameter.
static uint32_t generic_definition(const struct metadata *metadata, uint32_t type)
{
    if (token_table(type) != TABLE_TYPE_SPEC)
        return token_table(type) == TABLE_TYPE_DEF || token_table(type) == TABLE_TYPE_REF ? type
                                                                                          : 0;
    struct reader reader = reader_at(metadata_blob(metadata, TYPE_SPEC_SIGNATURE, type), 0);
    if (signature_element(&reader) != ELEMENT_GENERIC_INSTANCE)
        return 0;
    signature_element(&reader);
    type = signature_token(&reader);
    return token_table(type) == TABLE_TYPE_SPEC ? 0 : type;
}

struct known_type resolver_type(struct resolver *resolver, struct known_assembly *assembly,
                                uint32_t token)
{
    const struct metadata *metadata = &assembly->assembly.metadata;
    token = generic_definition(metadata, token);
    if (token_table(token) == TABLE_TYPE_REF)
        return resolve_reference(resolver, metadata, token);
    return (struct known_type){metadata_has(metadata, token) ? assembly : NULL, token};
}

void resolver_write_type(struct writer *text, const struct metadata *metadata,
                         struct reader *reader)
{
    static const char *const of_type[] = {"!0", "!1", "!2", "!3", "!4", "!5", "!6", "!7"};
    static const char *const of_method[] = {"!!0", "!!1", "!!2", "!!3", "!!4", "!!5"};
    struct name_source source = {.metadata = metadata};
    struct name_scope scope = {
        &source, .instantiation = {{of_type, COUNT_OF(of_type)}, {of_method, COUNT_OF(of_method)}}};
    names_write_signature_type(text, &scope, reader);
}

// Equal for one signature in any two assemblies.
static uint64_t hash_signature(const struct metadata *metadata, struct bytes bytes)
{
    struct reader reader = reader_at(bytes, 0);
    struct method_signature signature = signature_method(&reader);
    AUTO_WRITER struct writer text = {0};
    for (uint32_t index = 0; index <= signature.parameter_count && !reader.failed; index++) {
        resolver_write_type(&text, metadata, &reader);
        writer_u8(&text, ',');
    }
    return XXH3_64bits_withSeed(text.data, text.size, signature.generic_count);
}

// Zero unless exactly one fits.
static uint32_t find_member(struct known_type type, const char *name, uint64_t signature)
{
    const struct metadata *metadata = &type.home->assembly.metadata;
    struct token_range methods = metadata_list(metadata, TYPE_DEF_METHODS, type.token);
    uint32_t found = 0;
    for (uint32_t token = methods.first; token < methods.end; token++) {
        if (strcmp(metadata_string(metadata, METHOD_DEF_NAME, token), name) != 0 ||
            hash_signature(metadata, metadata_blob(metadata, METHOD_DEF_SIGNATURE, token)) !=
                signature)
            continue;
        if (found)
            return 0;
        found = token;
    }
    return found;
}

static struct known_method *create_method(struct resolver *resolver,
                                          struct known_assembly *assembly, uint32_t token)
{
    struct known_method *known = ARENA_NEW(resolver->arena, struct known_method, 1);
    known->method.id = INFERRED_ID | assembly->module->id << TOKEN_BITS | token;
    struct reader signature = reader_at(assembly_call_signature(&assembly->assembly, token), 0);
    known->parameter_count = signature_method(&signature).parameter_count;
    return known;
}

static bool failed(struct error *error)
{
    error_destroy(error);
    return error;
}

static const struct known_method *read_reference(struct resolver *resolver,
                                                 struct known_assembly *assembly, uint32_t token)
{
    const struct metadata *metadata = &assembly->assembly.metadata;
    const char *name = metadata_string(metadata, MEMBER_REF_NAME, token);
    struct bytes signature = metadata_blob(metadata, MEMBER_REF_SIGNATURE, token);
    uint32_t parent =
        generic_definition(metadata, metadata_get(metadata, MEMBER_REF_PARENT, token));
    struct known_type type = resolver_type(resolver, assembly, parent);
    uint32_t member = type.home ? find_member(type, name, hash_signature(metadata, signature)) : 0;
    if (member)
        return resolver_method(resolver, type.home, member);

    struct known_method *known = create_method(resolver, assembly, token);
    known->method.flags = METHOD_VIRTUAL; // for all that we know
    struct name_source source = {.metadata = metadata};
    if (failed(names_describe_method(&(struct name_scope){&source, parent}, name, signature,
                                     resolver->arena, &known->method)))
        return NULL;
    return known;
}

static bool has_attribute(const struct metadata *metadata, uint32_t method, const char *name)
{
    for (uint32_t row = 0;
         (row = metadata_search(metadata, CUSTOM_ATTRIBUTE_PARENT, method, row));) {
        uint32_t constructor = metadata_get(metadata, CUSTOM_ATTRIBUTE_CONSTRUCTOR, row);
        uint32_t type = token_table(constructor) == TABLE_METHOD_DEF
                            ? metadata_list_owner(metadata, TYPE_DEF_METHODS, constructor)
                            : metadata_get(metadata, MEMBER_REF_PARENT, constructor);
        struct name_source source = {.metadata = metadata};
        if (strcmp(names_identify_type(&source, type).name, name) == 0)
            return true;
    }
    return false;
}

static bool can_return(struct bytes code)
{
    struct il_instruction instruction;
    for (uint32_t offset = 0; il_decode(code, offset, &instruction); offset += instruction.size)
        if (instruction.flow == IL_FLOW_RETURN)
            return true;
    return false;
}

bool resolver_is_value_type(const struct metadata *metadata, uint32_t type)
{
    uint32_t base = metadata_get(metadata, TYPE_DEF_EXTENDS, type);
    struct type_identity identity = names_identify_type(&(struct name_source){metadata}, base);
    return strcmp(identity.name, "ValueType") == 0 && strcmp(identity.name_space, "System") == 0;
}

static const struct known_method *read_definition(struct resolver *resolver,
                                                  struct known_assembly *home, uint32_t token)
{
    const struct assembly *assembly = &home->assembly;
    struct known_method *known = create_method(resolver, home, token);
    known->home = home;
    known->method.module = home->module;
    known->is_final = metadata_get(&assembly->metadata, METHOD_DEF_FLAGS, token) & METHOD_FINAL;
    known->is_non_versionable =
        has_attribute(&assembly->metadata, token, "NonVersionableAttribute");
    error_destroy(assembly_sequence_points(assembly, token, resolver->arena, &known->points));
    if (failed(assembly_method_body(assembly, token, &known->body)) ||
        failed(assembly_describe_method(assembly, token, (struct instantiation){0}, resolver->arena,
                                        &known->method)))
        return NULL;
    const struct metadata *metadata = &assembly->metadata;
    uint32_t type = metadata_list_owner(metadata, TYPE_DEF_METHODS, token);
    known->is_generic = metadata_search(metadata, GENERIC_PARAM_OWNER, token, 0) ||
                        metadata_search(metadata, GENERIC_PARAM_OWNER, type, 0);
    known->starts_state_machine =
        has_attribute(metadata, token, "AsyncStateMachineAttribute") ||
        has_attribute(metadata, token, "IteratorStateMachineAttribute") ||
        has_attribute(metadata, token, "AsyncIteratorStateMachineAttribute");
    known->is_of_value_type = resolver_is_value_type(metadata, type);
    known->is_intrinsic = has_attribute(metadata, token, "IntrinsicAttribute");
    known->is_placeholder =
        known->is_intrinsic && known->body.code.size && !can_return(known->body.code);
    return known;
}

const struct known_method *resolver_method(struct resolver *resolver,
                                           struct known_assembly *assembly, uint32_t token)
{
    const struct metadata *metadata = &assembly->assembly.metadata;
    if (token_table(token) == TABLE_METHOD_SPEC)
        token = metadata_get(metadata, METHOD_SPEC_METHOD, token);
    bool is_definition = token_table(token) == TABLE_METHOD_DEF;
    if (!metadata_has(metadata, token) ||
        (!is_definition && token_table(token) != TABLE_MEMBER_REF))
        return NULL;
    const struct map_entry *entry = map_find(&assembly->methods, token);
    if (entry)
        return entry->pointer;
    const struct known_method *known = is_definition ? read_definition(resolver, assembly, token)
                                                     : read_reference(resolver, assembly, token);
    map_insert(&assembly->methods, token)->pointer = (void *)known;
    return known;
}

const struct known_method *resolver_definition(struct resolver *resolver,
                                               const struct method *method)
{
    struct known_assembly *home = resolver_assembly(resolver, method->module);
    const struct known_method *known = home ? resolver_method(resolver, home, method->token) : NULL;
    // Another tool may have given the method other IL.
    bool is_same =
        known && known->home && known->body.code.size == method->il_size && !known->is_placeholder;
    return is_same ? known : NULL;
}

uint32_t resolver_next_line(struct known_assembly *assembly, struct source_position position)
{
    uint64_t key = XXH3_64bits_withSeed(position.file, strlen(position.file), position.line) | 1;
    const struct map_entry *known = map_find(&assembly->next_lines, key);
    if (known)
        return (uint32_t)known->value;
    AUTO_ARENA struct arena scratch = {0};
    uint32_t line = 0;
    struct token_range methods = metadata_rows(&assembly->assembly.metadata, TABLE_METHOD_DEF);
    for (uint32_t token = methods.first; token < methods.end && line != position.line; token++) {
        struct sequence_points points = {0};
        arena_reset(&scratch);
        error_destroy(assembly_sequence_points(&assembly->assembly, token, &scratch, &points));
        for (uint32_t index = 0; index < points.count; index++) {
            struct source_position other = points.items[index].position;
            if (other.line >= position.line && (!line || other.line < line) && other.file &&
                strcmp(other.file, position.file) == 0)
                line = other.line;
        }
    }
    struct map_entry *entry = map_insert(&assembly->next_lines, key);
    if (entry)
        entry->value = line;
    return line;
}
