#include "jit/attribution/il_objects.h"

#include "jit/metadata/tables.h"

struct il_object {
    uint32_t length;               // the value that a new array was made with
    const struct token_fact *type; // that a Type or its handle stands for
    bool is_named_outright;        // with no generic parameter, which shared code leaves open
};

static uint32_t note(struct il_evaluator *evaluator, uint32_t value, struct il_object object)
{
    map_insert(&evaluator->objects, value)->pointer =
        arena_copy(evaluator->arena, &object, sizeof(object));
    return value;
}

static struct il_object find(const struct il_evaluator *evaluator, uint32_t value)
{
    const struct map_entry *entry = value ? map_find(&evaluator->objects, value) : NULL;
    return entry ? *(struct il_object *)entry->pointer : (struct il_object){0};
}

bool il_object_exists(const struct il_evaluator *evaluator, uint32_t value)
{
    return value && map_find(&evaluator->objects, value);
}

static bool is_method_of_type(const struct token_fact *call, const char *name)
{
    return call->callee && strcmp(call->callee->name, name) == 0 &&
           strcmp(call->callee->type, "System.Type") == 0;
}

// Shared code has one handle for all classes, but a value type is never mistaken for a class.
static bool compare_types(struct il_object first, struct il_object second, bool *are_equal)
{
    if (!first.type || !second.type)
        return false;
    *are_equal = first.type->type_handle == second.type->type_handle;
    struct il_object other = first.is_named_outright ? second : first;
    return (first.is_named_outright || second.is_named_outright) &&
           (*are_equal || other.is_named_outright || other.type->is_plain_value_type);
}

static uint32_t follow_call(struct il_evaluator *evaluator, const struct token_fact *call,
                            const uint32_t *arguments, uint32_t result)
{
    struct il_object first = find(evaluator, call->argument_count ? arguments[0] : 0);
    if (first.type && is_method_of_type(call, "GetTypeFromHandle"))
        return note(evaluator, result, first);
    bool are_equal;
    if (!first.type || call->argument_count != 2 ||
        !compare_types(first, find(evaluator, arguments[1]), &are_equal) ||
        !is_method_of_type(call, "op_Equality") == !is_method_of_type(call, "op_Inequality"))
        return result;
    bool holds = are_equal == is_method_of_type(call, "op_Equality");
    return il_new_value(evaluator, (struct origin){ORIGIN_CONSTANT, 0, holds});
}

uint32_t il_objects_follow(struct il_evaluator *evaluator, const struct il_instruction *instruction,
                           const struct token_fact *fact, const uint32_t *operands, uint32_t result)
{
    switch (instruction->opcode) {
    case IL_LDSTR:
        return note(evaluator, result, (struct il_object){0});
    case IL_NEWARR:
        return note(evaluator, result, (struct il_object){operands[0]});
    case IL_BOX:
        return (fact && fact->is_plain_value_type) || il_object_exists(evaluator, operands[0])
                   ? note(evaluator, result, (struct il_object){0})
                   : result;
    case IL_LDTOKEN:
        return fact && fact->kind == FACT_TYPE && fact->type_handle
                   ? note(evaluator, result,
                          (struct il_object){0, fact,
                                             token_table(instruction->token) != TABLE_TYPE_SPEC})
                   : result;
    case IL_LDLEN: {
        uint32_t length = find(evaluator, operands[0]).length;
        return evaluator->graph->values.items[length].kind == ORIGIN_CONSTANT ? length : result;
    }
    case IL_CALL:
        return fact->may_be_expanded && result ? follow_call(evaluator, fact, operands, result)
                                               : result;
    default:
        return result;
    }
}
