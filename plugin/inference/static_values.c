#include "plugin/inference/static_values.h"

#include "jit/metadata/signature.h"
#include "plugin/inference/fixed_fields.h"
#include "plugin/inference/il_takers.h"

enum {
    MOST_ITEMS = 64,
    DEEPEST_FIELD = 6,          // of those that are given another's value
    CONSTRUCTOR_BUDGET = 50000, // IL instructions, for one field
};

static const struct known_value unknown = {0};

// What the instruction at `offset` in a class's constructor is given.
static struct known_arguments operands_at(struct il_runner runner,
                                          const struct known_method *constructor, uint32_t offset)
{
    struct known_call given;
    il_run_to(runner, constructor, &(struct known_arguments){0}, (struct known_variables){0},
              offset, &given);
    return given.arguments;
}

// The first of the choices stands for all of them, and each of the others for one.
static struct known_value offer(struct arena *arena, enum knowledge kind,
                                const struct known_value *values, uint32_t count)
{
    struct known_value *items = arena_copy(arena, values, count * sizeof(*values));
    struct known_choices *choices = ARENA_NEW(arena, struct known_choices, count + 1);
    choices[0] = (struct known_choices){items, count};
    for (uint32_t index = 0; index < count; index++) {
        if (items[index].kind == KNOWN_CHOICE && items[index].choices->count == 1)
            items[index] = items[index].choices->items[0];
        choices[index + 1] = (struct known_choices){&items[index], 1};
    }
    return (struct known_value){kind, .choices = choices};
}

// An initializer stores the items in order, each through a copy of the array on the stack. Returns
// the offset after the last of them.
static uint32_t find_items(const struct known_method *constructor, uint32_t offset,
                           uint32_t stores[MOST_ITEMS], uint32_t *count)
{
    struct bytes code = constructor->body.code;
    struct il_instruction copy;
    struct il_instruction store;
    for (*count = 0;
         *count < MOST_ITEMS && il_decode(code, offset, &copy) && copy.opcode == IL_DUP &&
         il_find_taker(&constructor->home->assembly, code, offset + copy.size, &store) &&
         store.opcode == IL_STELEM_REF;
         offset = store.offset + store.size)
        stores[(*count)++] = store.offset;
    return offset;
}

// Whether a branch from elsewhere leads between the two offsets, and may bring another array.
static bool is_joined(struct bytes code, uint32_t first, uint32_t last)
{
    struct il_instruction branch;
    for (uint32_t at = 0; il_decode(code, at, &branch); at += branch.size) {
        bool is_outside = at < first || at > last;
        if (branch.flow == IL_FLOW_SWITCH ||
            (is_outside && (branch.flow == IL_FLOW_BRANCH || branch.flow == IL_FLOW_CONDITIONAL) &&
             branch.target > first && branch.target <= last))
            return true;
    }
    return false;
}

static struct known_value read_table(struct il_runner runner,
                                     const struct known_method *constructor, uint32_t store_offset)
{
    uint32_t stores[MOST_ITEMS];
    uint32_t count = 0;
    struct il_instruction made;
    uint32_t at = 0;
    for (; at < store_offset && il_decode(constructor->body.code, at, &made); at += made.size) {
        if (made.opcode == IL_NEWARR &&
            find_items(constructor, at + made.size, stores, &count) == store_offset)
            break;
    }
    if (at >= store_offset || !count || is_joined(constructor->body.code, at, store_offset))
        return unknown;
    struct known_value items[MOST_ITEMS];
    for (uint32_t index = 0; index < count; index++) {
        struct known_arguments operands = operands_at(runner, constructor, stores[index]);
        if (operands.items[1].kind != KNOWN_INTEGER || operands.items[1].number != index)
            return unknown;
        items[index] = operands.items[2];
    }
    return offer(runner.resolver->arena, KNOWN_TABLE, items, count);
}

static struct known_value read_field(struct il_runner runner, struct known_field field)
{
    struct reader type = known_field_type(field);
    struct reader item_type = type;
    bool is_array = signature_element(&item_type) == ELEMENT_VECTOR;
    const struct known_method *constructor;
    uint32_t offset;
    if (!known_type_is_reference(is_array ? item_type : type) ||
        !fixed_field_find_store(runner.resolver, field, is_array, &constructor, &offset))
        return unknown;
    runner.budget = &(int64_t){CONSTRUCTOR_BUDGET};
    runner.heap = NULL;
    runner.depth++;
    if (is_array)
        return read_table(runner, constructor, offset);
    struct known_value value = operands_at(runner, constructor, offset).items[0];
    if (value.kind == KNOWN_CHOICE)
        return value;
    return value.kind == KNOWN_DELEGATE || (value.kind == KNOWN_OBJECT && value.class)
               ? offer(runner.resolver->arena, KNOWN_CHOICE, &value, 1)
               : unknown;
}

struct known_value static_value_of(struct il_runner runner, struct known_assembly *assembly,
                                   uint32_t token)
{
    const struct map_entry *known = token ? map_find(&assembly->static_values, token) : NULL;
    if (known || !token || runner.depth >= DEEPEST_FIELD)
        return known ? *(const struct known_value *)known->pointer : unknown;
    // Fields that are given each other's values find this.
    struct known_value *value = ARENA_NEW(runner.resolver->arena, struct known_value, 1);
    map_insert(&assembly->static_values, token)->pointer = value;
    struct known_field field = known_field_find(runner.resolver, assembly, token);
    if (field.home)
        *value = token_table(token) == TABLE_FIELD
                     ? read_field(runner, field)
                     : static_value_of(runner, field.home, field.token);
    return *value;
}

struct known_value static_value_item(struct known_value array, struct known_value index)
{
    if (array.kind != KNOWN_TABLE)
        return unknown;
    bool is_one = index.kind == KNOWN_INTEGER && (uint64_t)index.number < array.choices->count;
    return (struct known_value){KNOWN_CHOICE,
                                .choices = &array.choices[is_one ? index.number + 1 : 0]};
}
