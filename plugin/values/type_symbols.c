#include "plugin/values/type_symbols.h"

#include <inttypes.h>
#include <xxhash.h>

#include "jit/base/memory.h"
#include "jit/symfile/object.h"
#include "jit/symfile/types.h"
#include "jit/symfile/unit.h"
#include "plugin/values/enum_search.h"
#include "plugin/values/type_units.h"

enum {
    TYPE_SIZE_LIMIT = 256 * 1024 * 1024,
};

// Two assemblies may each have a type of one name. A variable's declaration cannot say which it
// means, so if they differ the name is left undefined, and each is defined under a longer one.
struct definition_state {
    uint64_t fingerprint;
    bool is_defined;
    bool is_contested;
    enum value_kind kind;
};

enum outcome_of_entry {
    ENTRY_PENDING,
    ENTRY_DEFINED,
    ENTRY_DEFINED_BY_HANDLE,
};

struct pass {
    struct type_symbols *symbols;
    struct type_table *table;
    struct arena *scratch;
    struct symfile symfile;
    bool has_new_contest;
};

void type_symbols_deinit(struct type_symbols *symbols)
{
    map_deinit(&symbols->definitions);
    map_deinit(&symbols->layouts);
    map_deinit(&symbols->outcomes);
    arena_deinit(&symbols->arena);
    memory_free(symbols->object);
    *symbols = (struct type_symbols){symbols->wants_plain_references};
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed) | 1;
}

static struct error *insert(struct map *map, uint64_t key, struct map_entry **entry)
{
    *entry = map_insert(map, key);
    return *entry ? NULL : &error_no_memory;
}

static struct error *find_state(struct type_symbols *symbols, const char *tag,
                                struct definition_state **state)
{
    struct map_entry *entry;
    TRY(insert(&symbols->definitions, hash_text(tag, 0), &entry));
    if (!entry->pointer)
        entry->pointer = ARENA_NEW(&symbols->arena, struct definition_state, 1);
    *state = entry->pointer;
    return *state ? NULL : &error_no_memory;
}

// A boxed primitive is a struct with one field, and its definition has the name for that.
static const char *tag_of(struct arena *arena, const struct type_entry *entry,
                          const struct type *type)
{
    return type_tag(arena, type->value.size ? entry->definition : type->value.name);
}

static const char *tag_by_handle(struct arena *arena, const char *tag, uint64_t handle)
{
    return arena_format(arena, "%s.%" PRIx64, tag, handle);
}

static uint64_t layout_key(struct arena *arena, const struct type *type)
{
    return hash_text(type_shared(arena, type)->value.name, 0);
}

static const struct type_entry *find_layout(struct pass *pass, const struct type *type)
{
    const struct map_entry *entry =
        map_find(&pass->symbols->layouts, layout_key(pass->scratch, type));
    return entry ? entry->pointer : NULL;
}

static struct field_list string_fields(struct arena *arena, const struct object_layout *layout)
{
    struct field fields[] = {
        {"Length", type_of_element(arena, ELEMENT_I4), layout->string_length},
        {"chars", type_of_element(arena, ELEMENT_CHAR), layout->string_characters},
    };
    return (struct field_list){arena_copy(arena, fields, sizeof(fields)), COUNT_OF(fields), true};
}

// GDB does not survive a field that lies outside its struct, as one of a damaged log may.
static bool fields_fit(struct pass *pass, const struct type_definition *definition)
{
    for (uint32_t index = 0; index < definition->fields.count; index++) {
        const struct field *field = &definition->fields.items[index];
        uint64_t size = field->type->value.size ? field->type->value.size : sizeof(uint64_t);
        if (field->type->value.kind == VALUE_STRUCT || field->type->value.kind == VALUE_UNKNOWN) {
            const struct type_entry *inner = find_layout(pass, field->type);
            size = inner ? inner->size : 0;
        }
        if (field->offset + size > definition->size)
            return false;
    }
    return definition->size <= TYPE_SIZE_LIMIT;
}

static bool describe(struct pass *pass, const struct type_entry *entry, const struct type *type,
                     struct type_definition *definition)
{
    struct arena *arena = pass->scratch;
    *definition = (struct type_definition){tag_of(arena, entry, type), type, entry->size};
    if (strcmp(entry->definition, STRING_TYPE_NAME) == 0) {
        definition->fields = string_fields(arena, &pass->table->header.layout);
        definition->size = pass->table->header.layout.string_characters;
        return definition->size >= pass->table->header.layout.string_length + sizeof(uint32_t);
    }
    const struct type_entry *base = type_table_entry(pass->table, entry->parent);
    const struct metadata *metadata = type_table_metadata(pass->table, entry->module.id);
    if (base && metadata && strcmp(base->definition, ENUM_TYPE_NAME) == 0) {
        definition->enumeration = enum_describe(arena, metadata, entry->token);
        return definition->enumeration.underlying_type->value.size == entry->size && entry->size;
    }
    definition->fields = fields_of(pass->table, arena, entry, type);
    for (uint32_t index = 0; index < definition->fields.count; index++) {
        struct field *field = &definition->fields.items[index];
        if (pass->symbols->wants_plain_references && field->type->value.kind == VALUE_ARRAY)
            field->type = type_of_element(arena, ELEMENT_OBJECT);
    }
    return definition->fields.is_complete && fields_fit(pass, definition);
}

static uint64_t fingerprint(const struct type_definition *definition)
{
    uint64_t hash = definition->size;
    for (uint32_t index = 0; index < definition->fields.count; index++) {
        const struct field *field = &definition->fields.items[index];
        hash = hash_text(field->type->value.name, hash_text(field->name, hash + field->offset));
    }
    for (uint32_t index = 0; index < definition->enumeration.count; index++) {
        const struct enum_constant *constant = &definition->enumeration.constants[index];
        hash = hash_text(constant->name, hash + (uint64_t)constant->value);
    }
    return hash;
}

static struct error *define_for_field(struct pass *pass, const struct field *field, unsigned depth);

// `state` is then that of the definition's name.
static struct error *define(struct pass *pass, const struct type_definition *definition,
                            unsigned depth, struct definition_state **state)
{
    TRY(find_state(pass->symbols, definition->tag, state));
    uint64_t print = fingerprint(definition);
    if ((*state)->is_defined && (*state)->fingerprint != print)
        (*state)->is_contested = pass->has_new_contest = true;
    if ((*state)->is_defined || (*state)->is_contested)
        return NULL;
    **state = (struct definition_state){print, true, .kind = definition->type->value.kind};
    type_unit_write(&pass->symfile, pass->scratch, &pass->table->header.layout, definition);

    for (uint32_t index = 0; index < definition->fields.count; index++) {
        if (definition->fields.items[index].type->value.kind == VALUE_STRUCT)
            TRY(define_for_field(pass, &definition->fields.items[index], depth + 1));
    }
    return NULL;
}

// A type that need not be loaded, with the layout of one that is.
static struct error *define_relative(struct pass *pass, const struct type_entry *entry,
                                     const struct type *type, unsigned depth)
{
    struct definition_state *state;
    struct type_definition definition;
    if (!entry || depth > TYPE_DEPTH_LIMIT)
        return NULL;
    TRY(find_state(pass->symbols, tag_of(pass->scratch, entry, type), &state));
    if (state->is_defined || !describe(pass, entry, type, &definition))
        return NULL;
    return define(pass, &definition, depth, &state);
}

// To lay a field out, a runtime may load only the shared form of a struct, and of an enum too
// little to announce it.
static struct error *define_for_field(struct pass *pass, const struct field *field, unsigned depth)
{
    const struct type *type = field->type;
    const struct type_entry *layout = find_layout(pass, type);
    if (layout)
        return type->arguments.count ? define_relative(pass, layout, type, depth) : NULL;
    struct type_definition definition = {type_tag(pass->scratch, type->value.name), type};
    struct definition_state *state;
    TRY(find_state(pass->symbols, definition.tag, &state));
    struct enum_search search = {pass->table, pass->scratch,
                                 type_table_metadata(pass->table, field->module), ""};
    if (state->is_defined || !search.home)
        return NULL;
    definition.enumeration = enum_search_follow(&search, type);
    const struct type *underlying = definition.enumeration.underlying_type;
    definition.size = underlying ? underlying->value.size : 0;
    return definition.size ? define(pass, &definition, depth, &state) : NULL;
}

static struct error *define_entry(struct pass *pass, const struct type_entry *entry,
                                  const struct type *type)
{
    struct map_entry *outcome;
    struct type_definition definition;
    struct definition_state *state;
    TRY(insert(&pass->symbols->outcomes, entry->handle, &outcome));
    if (outcome->value != ENTRY_PENDING || !describe(pass, entry, type, &definition))
        return NULL;
    TRY(define(pass, &definition, 0, &state));
    outcome->value = state->is_contested ? ENTRY_DEFINED_BY_HANDLE : ENTRY_DEFINED;
    if (state->is_contested) {
        definition.tag = tag_by_handle(pass->scratch, definition.tag, entry->handle);
        return define(pass, &definition, 0, &state);
    }
    // Shared generic code knows its variables only by their shared forms.
    return define_relative(pass, entry, type_shared(pass->scratch, type), 0);
}

static struct error *note_layout(struct pass *pass, const struct type_entry *entry,
                                 const struct type *type)
{
    struct map_entry *layout;
    TRY(insert(&pass->symbols->layouts, layout_key(pass->scratch, type), &layout));
    layout->pointer = (void *)entry;
    return NULL;
}

static bool has_layout(const struct type_entry *entry)
{
    return entry->size || strcmp(entry->definition, STRING_TYPE_NAME) == 0;
}

// An entry that lacked something at an earlier stop is tried again.
static struct error *visit_pending(struct pass *pass,
                                   struct error *(*visit)(struct pass *, const struct type_entry *,
                                                          const struct type *))
{
    for (uint32_t index = 0; index < pass->table->entries.count; index++) {
        const struct type_entry *entry = pass->table->entries.items[index];
        const struct map_entry *outcome = map_find(&pass->symbols->outcomes, entry->handle);
        if (!has_layout(entry) || (outcome && outcome->value != ENTRY_PENDING))
            continue;
        const struct type *type = type_table_type(pass->table, entry->handle);
        arena_reset(pass->scratch);
        if (!type->is_vague)
            TRY(visit(pass, entry, type));
    }
    return NULL;
}

static struct error *define_pending(void *context)
{
    TRY(visit_pending(context, note_layout));
    return visit_pending(context, define_entry);
}

// Only the contests are remembered.
static void start_again(struct type_symbols *symbols)
{
    map_deinit(&symbols->outcomes);
    for (size_t slot = 0; slot < symbols->definitions.capacity; slot++) {
        struct definition_state *state = symbols->definitions.entries[slot].pointer;
        if (state)
            state->is_defined = false;
    }
}

static struct error *build_object(struct type_symbols *symbols, struct symfile *symfile,
                                  struct bytes *elf)
{
    if (!symfile->info.size)
        return NULL;
    write_abbreviations(&symfile->abbreviations);
    writer_bytes(&symfile->symbols, &(Elf64_Sym){0}, sizeof(Elf64_Sym));
    if (symfile_has_failed(symfile))
        return &error_no_memory;
    struct contents contents = symfile_contents(symfile);
    return object_replace(&symbols->object, &contents, elf);
}

struct error *type_symbols_next(struct type_symbols *symbols, struct type_table *table,
                                struct type_object *object)
{
    *object = (struct type_object){.replaces_others = symbols->epoch != table->epoch};
    if (object->replaces_others)
        type_symbols_deinit(symbols);
    symbols->epoch = table->epoch;
    if (symbols->entries_seen == table->entries.count)
        return NULL;
    symbols->entries_seen = table->entries.count;

    AUTO_ARENA struct arena scratch = {0};
    struct pass pass = {symbols, table, &scratch};
    struct error *error = arena_guard(&scratch, define_pending, &pass);
    while (!error && pass.has_new_contest) {
        symfile_deinit(&pass.symfile);
        start_again(symbols);
        pass.has_new_contest = false;
        object->replaces_others = true;
        error = arena_guard(&scratch, define_pending, &pass);
    }
    if (!error)
        error = build_object(symbols, &pass.symfile, &object->elf);
    symfile_deinit(&pass.symfile);
    return error;
}

const char *type_symbols_tag(const struct type_symbols *symbols, struct type_table *table,
                             struct arena *arena, uint64_t handle)
{
    const struct map_entry *outcome = handle ? map_find(&symbols->outcomes, handle) : NULL;
    if (!outcome || outcome->value == ENTRY_PENDING || symbols->epoch != table->epoch)
        return NULL;
    const char *tag =
        tag_of(arena, type_table_entry(table, handle), type_table_type(table, handle));
    return outcome->value == ENTRY_DEFINED ? tag : tag_by_handle(arena, tag, handle);
}

enum value_kind type_symbols_kind(const struct type_symbols *symbols, const char *tag)
{
    const struct map_entry *entry = map_find(&symbols->definitions, hash_text(tag, 0));
    const struct definition_state *state = entry ? entry->pointer : NULL;
    return state ? state->kind : VALUE_UNKNOWN;
}
