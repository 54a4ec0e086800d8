#include "plugin/inference/il_values.h"

#include <ctype.h>

#include "plugin/inference/static_values.h"

static const struct known_value unknown = {0};

struct known_value il_value_constructed(struct resolver *resolver, const struct known_call *call)
{
    const struct known_method *constructor = call->callee;
    if (!constructor || !constructor->home || constructor->is_of_value_type)
        return unknown;
    // The runtime itself implements the constructors of delegates.
    struct known_value function = call->arguments.items[2];
    if (constructor->method.flags & METHOD_NATIVE && function.kind == KNOWN_FUNCTION)
        return (struct known_value){KNOWN_DELEGATE, .target = function.target};
    const struct lineage *lineage = lineage_read(resolver, &constructor->method);
    return (struct known_value){KNOWN_OBJECT, .is_exact = true,
                                .class = lineage ? lineage->owner : NULL};
}

// C# keeps the delegate of a lambda or a static method in a field, and makes it when that is null.
// It is the same either way.
static bool reads_delegate_cache(const struct known_method *method,
                                 const struct il_instruction *load)
{
    static const char of_lambda[] = "<>9__";
    bool is_reference = token_table(load->token) == TABLE_MEMBER_REF;
    const char *name = metadata_string(&method->home->assembly.metadata,
                                       is_reference ? MEMBER_REF_NAME : FIELD_NAME, load->token);
    bool is_cache =
        strncmp(name, of_lambda, strlen(of_lambda)) == 0 ||
        (load->opcode == IL_LDSFLD && name[0] == '<' && isdigit((unsigned char)name[1]));
    struct il_instruction next;
    return is_cache && il_decode(method->body.code, load->offset + load->size, &next) &&
           next.opcode == IL_DUP;
}

static struct known_value address_of(const struct known_method *target)
{
    const uint32_t depends_on_type = METHOD_VIRTUAL | METHOD_STATIC;
    if (!target || !target->body.code.size ||
        (target->method.flags & depends_on_type) == depends_on_type)
        return unknown;
    return (struct known_value){KNOWN_FUNCTION, .target = &target->method};
}

static struct known_value box_of(struct resolver *resolver, struct known_assembly *home,
                                 uint32_t token)
{
    struct known_type type = resolver_type(resolver, home, token);
    if (!type.home || !resolver_is_value_type(&type.home->assembly.metadata, type.token))
        return unknown;
    return (struct known_value){KNOWN_OBJECT, .is_exact = true,
                                .class = ancestry_read(resolver, type)};
}

static struct known_value test_class(struct resolver *resolver, struct known_assembly *home,
                                     struct known_value object, uint32_t token)
{
    if (object.kind == KNOWN_NULL)
        return object;
    const struct ancestry *wanted = NULL;
    if (object.kind == KNOWN_OBJECT && object.class && token_table(token) != TABLE_TYPE_SPEC)
        wanted = ancestry_read(resolver, resolver_type(resolver, home, token));
    if (!wanted)
        return unknown;
    if (ancestry_derives_from(object.class, wanted))
        return object;
    bool may_be = !object.is_exact && ancestry_derives_from(wanted, object.class);
    return may_be ? unknown : (struct known_value){KNOWN_NULL};
}

struct known_value il_value_of(struct il_runner runner, const struct known_method *method,
                               const struct il_instruction *instruction,
                               const struct known_value *operands)
{
    switch (instruction->opcode) {
    case IL_LDC_I4:
    case IL_LDC_I8:
        return known_integer(
            (struct il_integer){instruction->constant, instruction->opcode == IL_LDC_I8});
    case IL_LDNULL:
        return (struct known_value){KNOWN_NULL};
    case IL_DUP:
    case IL_CASTCLASS:
        return operands[0];
    case IL_BOX: // generic code boxes references too
        if (token_table(instruction->token) != TABLE_TYPE_SPEC &&
            !known_value_is_definite(operands[0]))
            return box_of(runner.resolver, method->home, instruction->token);
        if (operands[0].kind == KNOWN_INTEGER)
            return (struct known_value){KNOWN_OBJECT};
        return known_value_is_definite(operands[0]) ? operands[0] : unknown;
    case IL_LDELEM_REF:
        return static_value_item(operands[0], operands[1]);
    case IL_ISINST:
        return test_class(runner.resolver, method->home, operands[0], instruction->token);
    case IL_LDSTR:
    case IL_NEWARR:
        return (struct known_value){KNOWN_OBJECT};
    case IL_LDFTN:
        return address_of(resolver_method(runner.resolver, method->home, instruction->token));
    case IL_LDFLD:
    case IL_LDSFLD:
        if (reads_delegate_cache(method, instruction))
            return (struct known_value){KNOWN_NULL};
        if (instruction->opcode == IL_LDSFLD)
            return static_value_of(runner, method->home, instruction->token);
        return runner.heap ? known_object_field(runner.resolver, runner.heap, operands[0],
                                                method->home, instruction->token)
                           : unknown;
    default:
        return known_value_compute(instruction->opcode, operands[0], operands[1]);
    }
}
