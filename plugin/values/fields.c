#include "plugin/values/fields.h"

#include <limits.h>
#include <stdlib.h>
#include <xxhash.h>

#include "jit/values/captures.h"

struct listing {
    struct type_table *table;
    struct arena *arena;
    ARRAY(struct field) fields; // last first
    struct map names;
};

static int compare_tokens(const void *first, const void *second)
{
    uint32_t left = ((const struct type_field *)first)->token;
    uint32_t right = ((const struct type_field *)second)->token;
    return (left > right) - (left < right);
}

static bool claim_name(struct listing *listing, const char *name)
{
    return !map_insert(&listing->names, XXH3_64bits(name, strlen(name)) | 1)->value++;
}

// A field that another one hides is named after its class, which is how `print` can take it.
static const char *choose_name(struct listing *listing, const char *name, const char *definition)
{
    const char *written = captures_name_as_written(listing->arena, name);
    if (written && claim_name(listing, written))
        return written;
    if (claim_name(listing, name))
        return name;
    const char *dot = strrchr(definition, '.');
    const char *owner = dot ? dot + 1 : definition;
    return arena_format(listing->arena, "%.*s__%s", (int)strcspn(owner, "`"), owner,
                        written ? written : name);
}

static void add_declared(struct listing *listing, const struct type_entry *entry,
                         const struct signature_context *generics)
{
    struct type_field *sorted =
        arena_copy(listing->arena, entry->fields, entry->field_count * sizeof(*entry->fields));
    qsort(sorted, entry->field_count, sizeof(*sorted), compare_tokens);
    for (uint32_t index = entry->field_count; index-- > 0;) {
        uint32_t token = sorted[index].token;
        struct field field = {
            choose_name(listing, metadata_string(generics->metadata, FIELD_NAME, token),
                        entry->definition),
            type_certain(listing->arena, type_of_field(listing->arena, generics, token)),
            sorted[index].offset,
            entry->module.id,
        };
        *ARRAY_PUSH(listing->arena, &listing->fields) = field;
    }
}

// From metadata and not from the log, whose entry may be for another instantiation.
static struct type_list base_arguments(struct arena *arena,
                                       const struct signature_context *generics, uint32_t token)
{
    uint32_t base = metadata_get(generics->metadata, TYPE_DEF_EXTENDS, token);
    if (token_table(base) != TABLE_TYPE_SPEC)
        return (struct type_list){0};
    struct reader signature =
        reader_at(metadata_blob(generics->metadata, TYPE_SPEC_SIGNATURE, base), 0);
    return type_from_signature(arena, generics, &signature)->arguments;
}

struct field_list fields_of(struct type_table *table, struct arena *arena,
                            const struct type_entry *entry, const struct type *type)
{
    struct listing listing = {table, arena, .names.arena = arena};
    struct signature_context generics = {.type_arguments = type->arguments};
    // System.Object, the one class with no base, has no fields either.
    for (int depth = 0; entry->parent; depth++) {
        generics.metadata = type_table_metadata(table, entry->module.id);
        const struct type_entry *base = type_table_entry(table, entry->parent);
        if (!generics.metadata || !entry->size || !base || depth == INHERITANCE_DEPTH_LIMIT)
            return (struct field_list){0};
        add_declared(&listing, entry, &generics);
        generics.type_arguments = base_arguments(arena, &generics, entry->token);
        entry = base;
    }
    uint32_t count = listing.fields.count;
    struct field *fields = ARENA_NEW(arena, struct field, count);
    for (uint32_t index = 0; index < count; index++)
        fields[index] = listing.fields.items[count - 1 - index];
    return (struct field_list){fields, count, true};
}

int64_t integer_read(struct reader *reader, const struct value_type *type)
{
    uint64_t value = reader_unsigned(reader, type->size);
    unsigned spare = (unsigned)(sizeof(value) - type->size) * CHAR_BIT;
    return type->kind == VALUE_SIGNED && type->size ? (int64_t)(value << spare) >> spare
                                                    : (int64_t)value;
}

// ECMA-335, II.14.3: the one instance field has the underlying type, and the others are constants.
struct enum_description enum_describe(struct arena *arena, const struct metadata *metadata,
                                      uint32_t token)
{
    struct token_range rows = metadata_list(metadata, TYPE_DEF_FIELDS, token);
    const struct type *underlying = &type_unknown;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        if (!(metadata_get(metadata, FIELD_FLAGS, row) & FIELD_STATIC))
            underlying = type_of_field(arena, &(struct signature_context){metadata}, row);
    }
    ARRAY(struct enum_constant) constants = {0};
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t constant = metadata_search(metadata, CONSTANT_PARENT, row, 0);
        struct reader value = reader_at(metadata_blob(metadata, CONSTANT_VALUE, constant), 0);
        if (constant)
            *ARRAY_PUSH(arena, &constants) =
                (struct enum_constant){metadata_string(metadata, FIELD_NAME, row),
                                       integer_read(&value, &underlying->value)};
    }
    return (struct enum_description){underlying, constants.items, constants.count};
}
