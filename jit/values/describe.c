#include "jit/values/describe.h"

#include "jit/values/captures.h"
#include "jit/values/local_names.h"
#include "jit/values/locations.h"
#include "jit/values/type_log.h"

// A variable in the making.
struct declaration {
    const char *name; // as the compiler has it
    const struct type *type;
    struct il_range scope;
    bool is_argument;
    bool is_own; // a local of this method, or captured by a closure that is one
    location_list locations;
};

struct description {
    struct variable_source *source;
    struct arena *arena;
    const struct record *record;
    ARRAY(struct variable) variables;
    ARRAY(struct il_range) scopes;

    // Of the node at hand.
    uint32_t node;
    uint32_t first_variable;
    const struct method *method;
    const struct assembly *assembly;
    struct signature_context generics;
    ARRAY(struct declaration) slots;
    uint32_t argument_count;
};

static void declare(struct description *description, const struct declaration *declaration,
                    unsigned depth);

static bool has_symbols(const struct method *method)
{
    return method->module && method->module->symbols == SYMBOLS_LOADED;
}

static struct declaration *add_slot(struct description *description, const struct type *type)
{
    struct declaration *slot = ARRAY_PUSH(description->arena, &description->slots);
    *slot = (struct declaration){.name = "", .type = type, .scope = WHOLE_METHOD};
    return slot;
}

static void read_arguments(struct description *description, const struct type *declaring_type)
{
    struct arena *arena = description->arena;
    const struct metadata *metadata = description->generics.metadata;
    uint32_t token = description->method->token;
    struct reader reader = reader_at(metadata_blob(metadata, METHOD_DEF_SIGNATURE, token), 0);
    struct method_signature signature = signature_method(&reader);
    signature_skip_type(&reader);
    if (signature.has_this) {
        bool is_class = declaring_type->value.kind == VALUE_CLASS;
        add_slot(description,
                 is_class ? declaring_type : type_wrap(arena, VALUE_POINTER, declaring_type, 0))
            ->name = "this";
    }
    for (uint32_t index = 0; index < signature.parameter_count && !reader.failed; index++)
        add_slot(description, type_from_signature(arena, &description->generics, &reader));
    description->argument_count = description->slots.count;

    struct token_range rows = metadata_list(metadata, METHOD_DEF_PARAMS, token);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t sequence = metadata_get(metadata, PARAM_SEQUENCE, row); // zero is the result
        uint32_t slot = sequence - 1 + signature.has_this;
        if (sequence && slot < description->slots.count)
            description->slots.items[slot].name = metadata_string(metadata, PARAM_NAME, row);
    }
}

static void read_locals(struct description *description)
{
    struct il_body body;
    error_destroy(assembly_method_body(description->assembly, description->method->token, &body));
    struct reader reader = reader_at(
        metadata_blob(description->generics.metadata, STANDALONE_SIG_SIGNATURE, body.locals_token),
        0);
    reader_u8(&reader); // LOCAL_SIG
    for (uint32_t count = signature_unsigned(&reader); count > 0 && !reader.failed; count--)
        add_slot(description,
                 type_from_signature(description->arena, &description->generics, &reader));
}

// An enum, or a struct that the JIT treats as one number, as it shows by keeping it in a register.
static bool *find_scalars(const struct description *description)
{
    bool *is_scalar = ARENA_NEW(description->arena, bool, description->slots.count);
    for (uint32_t index = 0; index < description->slots.count; index++)
        is_scalar[index] = description->slots.items[index].type->value.kind != VALUE_STRUCT;
    for (uint32_t index = 0; index < description->source->location_count; index++) {
        const struct slot_location *claim = &description->source->locations[index];
        if (claim->slot < description->slots.count && !claim->location.is_in_memory)
            is_scalar[claim->slot] |= claim->location.start > 0;
    }
    return is_scalar;
}

static void locate_slots(struct description *description)
{
    const struct variable_source *source = description->source;
    const bool *is_scalar = source->has_stale_structs ? find_scalars(description) : NULL;
    struct location_filter filter;
    location_filter_init(&filter, description->arena, description->record);
    for (uint32_t index = 0; index < source->location_count; index++) {
        const struct slot_location *claim = &source->locations[index];
        if (claim->slot >= description->slots.count)
            continue;
        struct declaration *slot = &description->slots.items[claim->slot];
        // A struct may be wider than the part of a vector register that has a number here.
        bool is_cut =
            claim->location.dwarf_register >= DWARF_XMM0 && slot->type->value.kind != VALUE_FLOAT;
        bool is_stale = is_scalar && !is_scalar[claim->slot] && claim->location.is_in_memory;
        if (!is_cut && !is_stale)
            location_filter_add(&filter, claim->location, &slot->locations);
    }
}

// A closure or a state machine, also behind a pointer; otherwise NULL.
static const struct type *holder_of_captures(const struct type *type)
{
    enum value_kind kind = type->value.kind;
    if (kind == VALUE_POINTER || kind == VALUE_BY_REFERENCE)
        type = type_element(type);
    bool is_holder = token_table(type->token) == TABLE_TYPE_DEF &&
                     captures_classify(type->definition) != GENERATED_NONE;
    return is_holder ? type : NULL;
}

static location_list locate_field(struct description *description, const struct declaration *holder,
                                  const struct type_entry *layout, uint32_t token)
{
    location_list locations = {0};
    const struct type_field *field = type_entry_field(layout, token);
    for (uint32_t index = 0; field && index < holder->locations.count; index++) {
        struct location location = holder->locations.items[index];
        if (location_enter(&location, holder->type->value.kind != VALUE_STRUCT, field->offset))
            *ARRAY_PUSH(description->arena, &locations) = location;
    }
    return locations;
}

static void declare_captures(struct description *description, const struct declaration *holder,
                             const struct type *type, unsigned depth)
{
    struct arena *arena = description->arena;
    struct signature_context generics = {description->generics.metadata, type->arguments};
    struct type_entry layout = type_log_find_generated(arena, description->method->module, type);
    bool is_machine = captures_classify(type->definition) == GENERATED_STATE_MACHINE;
    struct token_range rows = metadata_list(generics.metadata, TYPE_DEF_FIELDS, type->token);
    for (uint32_t row = rows.first; row < rows.end; row++) {
        if (metadata_get(generics.metadata, FIELD_FLAGS, row) & FIELD_STATIC)
            continue;
        const char *name = metadata_string(generics.metadata, FIELD_NAME, row);
        uint32_t number = is_machine ? captures_scope_number(name) : 0;
        struct declaration field = {
            .is_own = holder->is_own || number,
            .name = name,
            .type = type_of_field(arena, &generics, row),
            .scope = number ? local_names_hoisted_scope(description->assembly,
                                                        description->method->token, number)
                            : holder->scope,
            .is_argument = is_machine && !number && !strstr(name, ">__"),
            .locations = locate_field(description, holder, &layout, row),
        };
        // The closures around one of the method's own are among its variables already.
        if (!holder->is_own || !holder_of_captures(field.type))
            declare(description, &field, depth + 1);
    }
}

// Where the code starts that follows the compiler's hidden preamble.
static uint32_t end_of_preamble(struct description *description)
{
    struct sequence_points points = {0};
    error_destroy(assembly_sequence_points(description->assembly, description->method->token,
                                           description->arena, &points));
    uint32_t first = 0;
    while (first < points.count && !points.items[first].position.line)
        first++;
    const struct record *record = description->record;
    for (uint32_t index = 0; first < points.count && index < record->span_count; index++) {
        const struct place *place = &record->spans[index].shown;
        if (record->tier != TIER_OSR && !place->node && place->il_offset != NO_IL_OFFSET &&
            place->il_offset >= points.items[first].il_offset)
            return record->spans[index].offset;
    }
    return 0;
}

// The preamble copies a captured argument into its closure. Only the copy changes from then on.
static void move_argument(struct description *description, struct variable *argument,
                          location_list copies)
{
    uint32_t moved = end_of_preamble(description);
    location_list locations = {0};
    for (uint32_t index = 0; index < argument->location_count + copies.count; index++) {
        bool is_copy = index >= argument->location_count;
        struct location location =
            is_copy ? copies.items[index - argument->location_count] : argument->locations[index];
        if (is_copy && location.start < moved)
            location.start = moved;
        if (!is_copy && location.end > moved)
            location.end = moved;
        if (location.start < location.end)
            *ARRAY_PUSH(description->arena, &locations) = location;
    }
    argument->locations = locations.items;
    argument->location_count = locations.count;
}

static struct variable *find_argument(struct description *description, const char *name)
{
    uint32_t index = description->first_variable;
    for (; index < description->variables.count; index++) {
        struct variable *variable = &description->variables.items[index];
        if (variable->is_argument && strcmp(variable->name, name) == 0)
            return variable;
    }
    return NULL;
}

static void declare(struct description *description, const struct declaration *declaration,
                    unsigned depth)
{
    struct arena *arena = description->arena;
    if (declaration->scope.start >= declaration->scope.end)
        return;
    const struct type *holder = holder_of_captures(declaration->type);
    if (holder && has_symbols(description->method)) {
        if (depth < HOP_LIMIT)
            declare_captures(description, declaration, holder, depth);
        return;
    }
    const char *name = captures_name_as_written(arena, declaration->name);
    if (!name)
        return;
    bool is_this = strcmp(name, "this") == 0;
    struct variable *argument = depth ? find_argument(description, name) : NULL;
    if (argument && declaration->is_own && !is_this)
        move_argument(description, argument, declaration->locations);
    if (argument)
        return;
    *ARRAY_PUSH(arena, &description->scopes) = is_this ? WHOLE_METHOD : declaration->scope;
    *ARRAY_PUSH(arena, &description->variables) = (struct variable){
        .name = name,
        .type = &type_certain(arena, declaration->type)->value,
        .node = description->node,
        .is_argument = declaration->is_argument || is_this,
        .locations = declaration->locations.items,
        .location_count = declaration->locations.count,
    };
}

static void declare_locals(struct description *description)
{
    named_locals locals =
        local_names_read(description->arena, description->assembly, description->method->token);
    for (const struct named_local *local = locals.items; locals.count-- > 0; local++) {
        if (local->index >= description->slots.count - description->argument_count)
            continue;
        struct declaration slot =
            description->slots.items[description->argument_count + local->index];
        slot.name = local->name;
        slot.scope = local->scope;
        slot.is_own = true;
        declare(description, &slot, 0);
    }
}

static void declare_arguments(struct description *description, bool are_holders)
{
    for (uint32_t index = 0; index < description->argument_count; index++) {
        struct declaration slot = description->slots.items[index];
        slot.is_argument = true;
        if ((holder_of_captures(slot.type) != NULL) == are_holders)
            declare(description, &slot, 0);
    }
}

static void describe_node(struct description *description, uint32_t node)
{
    struct variable_source *source = description->source;
    const struct method *method = description->record->nodes[node].method;
    struct method_instance instance;
    // A JIT says nothing of an inlinee's variables. Their names are worth having in the user's
    // code.
    if ((node && (!has_symbols(method) || method->module->is_framework)) ||
        !source->find_instance(source, description->record, node, &instance))
        return;
    description->node = node;
    description->first_variable = description->variables.count;
    description->method = method;
    description->assembly = instance.assembly;
    description->generics = (struct signature_context){
        &instance.assembly->metadata, instance.declaring_type->arguments, instance.arguments};
    description->slots.count = 0;
    struct type *declaring_type =
        arena_copy(description->arena, instance.declaring_type, sizeof(*declaring_type));
    declaring_type->token =
        metadata_list_owner(&instance.assembly->metadata, TYPE_DEF_METHODS, method->token);
    read_arguments(description, declaring_type);
    if (has_symbols(method))
        read_locals(description);
    if (!node)
        locate_slots(description);

    declare_arguments(description, false);
    declare_arguments(description, true);
    if (has_symbols(method))
        declare_locals(description);
}

void variables_describe(struct variable_source *source, struct record *record)
{
    struct description description = {source, source->types.arena, record};
    for (uint32_t node = 0; node < record->node_count; node++)
        describe_node(&description, node);
    struct variables variables = {description.variables.items, description.variables.count,
                                  .arrays = source->arrays};
    if (!variables.count)
        return;
    blocks_arrange(description.arena, description.variables.items, description.scopes.items,
                   record->nodes[0].method->il_size, &variables);
    record->variables = variables;
}
