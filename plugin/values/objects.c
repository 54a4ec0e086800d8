#include "plugin/values/objects.h"

#include <sys/param.h>
#include <uchar.h>

#include "jit/base/memory.h"

enum {
    COLLECTOR_BITS = 7,        // of an object's first word, which a collector marks in passing
    MESSAGE_LIMIT = 64 * 1024, // in characters
    EXCEPTION_LIMIT = 256,     // in one tree, which can have cycles
};

uint64_t object_type_handle(struct type_table *table, uint64_t address)
{
    if (!address || address % sizeof(uint64_t))
        return 0;
    uint64_t handle = type_table_peek(table, address, sizeof(uint64_t)) & ~(uint64_t)COLLECTOR_BITS;
    if (handle && table->header.layout.has_virtual_table)
        handle = type_table_peek(table, handle, sizeof(uint64_t));
    return type_table_type(table, handle)->value.kind == VALUE_UNKNOWN ? 0 : handle;
}

uint32_t object_array_length(const struct type_table *table, uint64_t address)
{
    return (uint32_t)type_table_peek(table, address + table->header.layout.arrays.length,
                                     sizeof(uint32_t));
}

uint32_t object_string_length(const struct type_table *table, uint64_t address)
{
    return (uint32_t)type_table_peek(table, address + table->header.layout.string_length,
                                     sizeof(uint32_t));
}

struct array_shape object_array_shape(const struct type_table *table, uint64_t address,
                                      uint32_t rank)
{
    const struct array_layout *layout = &table->header.layout.arrays;
    struct array_shape shape = {
        address + layout->items, MAX(rank, 1), {{.length = object_array_length(table, address)}}};
    uint64_t bounds = shape.items;
    if (layout->bounds_pointer)
        bounds = type_table_peek(table, address + layout->bounds_pointer, sizeof(uint64_t));
    else
        shape.items += 2 * BOUND_SIZE * rank;
    for (uint32_t index = 0; index < rank; index++) {
        shape.dimensions[index] = (struct array_dimension){
            (uint32_t)type_table_peek(
                table, bounds + array_bound_offset(layout, rank, index, false), BOUND_SIZE),
            (int32_t)type_table_peek(table, bounds + array_bound_offset(layout, rank, index, true),
                                     BOUND_SIZE),
        };
    }
    return shape;
}

// The entry of `definition` if the object is one, or derives from it.
static const struct type_entry *find_base(struct type_table *table, uint64_t address,
                                          const char *definition)
{
    const struct type_entry *entry = type_table_entry(table, object_type_handle(table, address));
    for (int depth = 0; entry && depth < INHERITANCE_DEPTH_LIMIT; depth++) {
        if (strcmp(entry->definition, definition) == 0)
            return entry;
        entry = type_table_entry(table, entry->parent);
    }
    return NULL;
}

// The object in a field that `definition` declares under a name that ends so; otherwise zero.
static uint64_t read_reference(struct type_table *table, uint64_t address, const char *definition,
                               const char *ending)
{
    const struct type_entry *entry = find_base(table, address, definition);
    for (uint32_t index = 0; entry && index < entry->field_count; index++) {
        const char *found = strstr(entry->fields[index].name, ending);
        if (found && strlen(found) == strlen(ending))
            return type_table_peek(table, address + entry->fields[index].offset, sizeof(uint64_t));
    }
    return 0;
}

static void write_string(struct json *json, const char *key, struct type_table *table,
                         uint64_t address)
{
    bool is_string = find_base(table, address, STRING_TYPE_NAME);
    size_t length = is_string ? MIN(object_string_length(table, address), MESSAGE_LIMIT) : 0;
    AUTO_FREE char16_t *text = memory_allocate((length + 1) * sizeof(*text));
    uint64_t characters = address + table->header.layout.string_characters;
    if (is_string && text &&
        (!length ||
         table->memory.read(table->memory.context, characters, text, length * sizeof(*text))))
        json_utf16(json, key, text, length);
    else
        json_null(json, key);
}

static void write_base_types(struct json *json, struct type_table *table, uint64_t handle)
{
    json_begin_array(json, "base_types");
    const struct type_entry *entry = type_table_entry(table, handle);
    for (int depth = 0; entry && entry->parent && depth < INHERITANCE_DEPTH_LIMIT; depth++) {
        json_string(json, NULL, type_table_type(table, entry->parent)->value.name);
        entry = type_table_entry(table, entry->parent);
    }
    json_end_array(json);
}

// An array, or on Mono a read-only collection of one; zero for any other exception.
static uint64_t find_aggregated(struct type_table *table, uint64_t address)
{
    uint64_t list = read_reference(table, address, AGGREGATE_TYPE_NAME, "_innerExceptions");
    uint64_t wrapped = read_reference(table, list, COLLECTION_TYPE_NAME, "list");
    list = wrapped ? wrapped : list;
    return type_table_element(table, object_type_handle(table, list)) ? list : 0;
}

static void write_exception(struct json *json, const char *key, struct type_table *table,
                            uint64_t address, unsigned *budget);

static void write_inner(struct json *json, struct type_table *table, uint64_t address,
                        unsigned *budget)
{
    uint64_t array = find_aggregated(table, address);
    uint64_t count = array ? MIN(object_array_length(table, array), EXCEPTION_LIMIT) : 1;
    json_begin_array(json, "inner");
    for (uint64_t index = 0; index < count && *budget; index++) {
        uint64_t item = array + table->header.layout.arrays.items + index * sizeof(uint64_t);
        uint64_t inner =
            array ? type_table_peek(table, item, sizeof(uint64_t))
                  : read_reference(table, address, EXCEPTION_TYPE_NAME, "_innerException");
        if (find_base(table, inner, EXCEPTION_TYPE_NAME))
            write_exception(json, NULL, table, inner, budget);
    }
    json_end_array(json);
}

static void write_exception(struct json *json, const char *key, struct type_table *table,
                            uint64_t address, unsigned *budget)
{
    uint64_t handle = object_type_handle(table, address);
    (*budget)--;
    json_begin_object(json, key);
    json_unsigned(json, "address", address);
    json_string(json, "type", type_table_type(table, handle)->value.name);
    write_base_types(json, table, handle);
    write_string(json, "message", table,
                 read_reference(table, address, EXCEPTION_TYPE_NAME, "_message"));
    write_inner(json, table, address, budget);
    json_end_object(json);
}

void exception_write(struct json *json, const char *key, struct type_table *table, uint64_t address)
{
    if (find_base(table, address, EXCEPTION_TYPE_NAME))
        write_exception(json, key, table, address, &(unsigned){EXCEPTION_LIMIT});
    else
        json_null(json, key);
}
