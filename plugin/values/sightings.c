#include "plugin/values/sightings.h"

#include "plugin/values/objects.h"

static bool is_integer(const struct value_type *type)
{
    return type->kind >= VALUE_BOOLEAN && type->kind <= VALUE_UNSIGNED && type->size &&
           type->size <= sizeof(uint64_t);
}

// The collector updates a reference only if it is still needed after the call.
static const struct location *find_location(const struct variable *variable,
                                            const struct live_frame *frame)
{
    uint32_t last = frame->offset + (!frame->is_interrupted && !is_integer(variable->type));
    for (uint32_t index = 0; index < variable->location_count; index++) {
        const struct location *location = &variable->locations[index];
        if (location->start <= frame->offset && last < location->end)
            return location->hop_count ? NULL : location;
    }
    return NULL;
}

// A variable is told by its name, so that must be its own.
static bool has_namesake(const struct variables *variables, const struct variable *variable)
{
    for (uint32_t index = 0; index < variables->count && !variables->items[index].node; index++) {
        if (&variables->items[index] != variable &&
            strcmp(variables->items[index].name, variable->name) == 0)
            return true;
    }
    return false;
}

sighting_list sightings_read(struct arena *arena, struct target_memory memory,
                             const struct live_frame *frame)
{
    sighting_list sightings = {0};
    const struct variables *variables = &frame->record->variables;
    for (uint32_t index = 0; index < variables->count; index++) {
        const struct variable *variable = &variables->items[index];
        bool is_number = is_integer(variable->type);
        const struct location *location =
            !variable->node && (is_number || variable->type->kind == VALUE_CLASS)
                ? find_location(variable, frame)
                : NULL;
        uint64_t bits;
        if (!location || has_namesake(variables, variable) ||
            !frame->read_register(frame->context, location->dwarf_register, &bits))
            continue;
        uint64_t address = bits + (uint64_t)(int64_t)location->offset;
        if (location->is_in_memory && !memory.read(memory.context, address, &bits,
                                                   is_number ? variable->type->size : sizeof(bits)))
            continue;
        struct sighting *sighting = ARRAY_PUSH(arena, &sightings);
        *sighting = (struct sighting){variable->name, variable->is_argument, .reference = bits};
        if (is_number)
            sighting->number =
                known_integer_of(bits, variable->type->size, variable->type->kind == VALUE_SIGNED);
    }
    return sightings;
}

static const struct type_entry *class_of(struct heap_view *view, uint64_t object)
{
    if (!view->is_current)
        error_destroy(type_table_refresh(view->types));
    view->is_current = true;
    const struct type_entry *entry =
        type_table_entry(view->types, object_type_handle(view->types, object));
    return entry && !type_entry_is_array(entry) ? entry : NULL;
}

static bool identify(void *view, uint64_t object, uint64_t *module_id, uint32_t *token)
{
    const struct type_entry *entry = class_of(view, object);
    if (entry) {
        *module_id = entry->module.id;
        *token = entry->token;
    }
    return entry;
}

static bool read_field(void *context, uint64_t object, uint64_t module_id, uint32_t token,
                       size_t size, uint64_t *bits)
{
    struct heap_view *view = context;
    struct target_memory memory = view->types->memory;
    const struct type_entry *entry = class_of(view, object);
    for (int depth = 0; entry && depth < INHERITANCE_DEPTH_LIMIT; depth++) {
        const struct type_field *field =
            entry->module.id == module_id ? type_entry_field(entry, token) : NULL;
        if (field)
            return memory.read(memory.context, object + field->offset, bits, size);
        entry = type_table_entry(view->types, entry->parent);
    }
    return false;
}

void heap_view_init(struct heap_view *view, struct type_table *types)
{
    *view = (struct heap_view){{identify, read_field, view}, types};
}
