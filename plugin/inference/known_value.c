#include "plugin/inference/known_value.h"

#include <limits.h>

static bool is_equal(struct known_value first, struct known_value second)
{
    return first.kind == second.kind && first.is_wide == second.is_wide &&
           first.is_exact == second.is_exact && first.number == second.number &&
           first.address == second.address;
}

static bool is_object(struct known_value value)
{
    return value.kind == KNOWN_OBJECT || value.kind == KNOWN_DELEGATE;
}

struct known_value known_integer(struct il_integer integer)
{
    return (struct known_value){KNOWN_INTEGER, integer.is_wide, .number = integer.number};
}

struct known_value known_integer_of(uint64_t bits, size_t size, bool has_sign)
{
    size_t unused = (sizeof(bits) - size) * CHAR_BIT;
    bool extends_sign = has_sign || size >= sizeof(int32_t);
    int64_t number =
        extends_sign ? (int64_t)(bits << unused) >> unused : (int64_t)(bits << unused >> unused);
    return known_integer((struct il_integer){number, !unused});
}

bool known_value_widen(struct known_value *into, struct known_value other)
{
    struct known_value before = *into;
    if (into->address != other.address)
        into->address = other.address = 0;
    if (!is_equal(*into, other))
        *into = (struct known_value){is_object(before) && is_object(other) ? KNOWN_OBJECT
                                                                           : KNOWN_NOTHING};
    return !is_equal(before, *into);
}

// Of two objects that have a class.
static bool may_be_narrower(struct known_value narrow, struct known_value wide)
{
    return wide.is_exact ? narrow.class == wide.class
                         : ancestry_derives_from(narrow.class, wide.class);
}

static bool contradicts(struct known_value first, struct known_value second)
{
    if (first.kind == KNOWN_NULL || second.kind == KNOWN_NULL)
        return is_object(first) || is_object(second);
    if (first.address && second.address)
        return first.address != second.address;
    if (first.kind == KNOWN_OBJECT && second.kind == KNOWN_OBJECT)
        return first.class && second.class && !may_be_narrower(first, second) &&
               !may_be_narrower(second, first);
    return first.kind == KNOWN_INTEGER && second.kind == KNOWN_INTEGER &&
           first.is_wide == second.is_wide && first.number != second.number;
}

bool known_value_confirm(struct known_value *into, struct known_value other)
{
    if (contradicts(*into, other))
        return false;
    bool says_more = !known_value_is_definite(*into) && known_value_is_definite(other);
    if (into->kind == KNOWN_CHOICE)
        says_more = other.kind == KNOWN_DELEGATE || (other.kind == KNOWN_OBJECT && other.is_exact);
    else if (into->kind == KNOWN_OBJECT && !into->class)
        says_more = is_object(other) || other.kind == KNOWN_CHOICE;
    else if (into->kind == KNOWN_OBJECT)
        says_more =
            other.kind == KNOWN_DELEGATE || (other.kind == KNOWN_OBJECT && other.class &&
                                             !into->is_exact && may_be_narrower(other, *into));
    uint64_t address = into->address ? into->address : other.address;
    if (says_more)
        *into = other;
    if (is_object(*into))
        into->address = address;
    return true;
}

void known_arguments_widen(struct known_arguments *into, const struct known_arguments *other)
{
    for (int index = 0; index < FOLLOWED_ARGUMENT_COUNT; index++)
        known_value_widen(&into->items[index], other->items[index]);
}

bool known_arguments_confirm(struct known_arguments *into, const struct known_arguments *other)
{
    bool agrees = true;
    for (int index = 0; index < FOLLOWED_ARGUMENT_COUNT; index++)
        agrees &= known_value_confirm(&into->items[index], other->items[index]);
    return agrees;
}

bool known_arguments_equal(const struct known_arguments *first,
                           const struct known_arguments *second)
{
    for (int index = 0; index < FOLLOWED_ARGUMENT_COUNT; index++) {
        if (!is_equal(first->items[index], second->items[index]))
            return false;
    }
    return true;
}

// Beside null, any object will do as the number 1.
static bool as_integer(struct known_value value, bool is_beside_null, struct il_integer *integer)
{
    bool is_reference = value.kind == KNOWN_NULL || (is_beside_null && is_object(value));
    *integer = is_reference ? (struct il_integer){is_object(value), true}
                            : (struct il_integer){value.number, value.is_wide};
    return is_reference || value.kind == KNOWN_INTEGER;
}

struct known_value known_value_compute(enum il_opcode opcode, struct known_value left,
                                       struct known_value right)
{
    bool tests_null = opcode == IL_BRTRUE || opcode == IL_BRFALSE;
    struct il_integer first;
    struct il_integer second;
    struct il_integer result;
    if (as_integer(left, tests_null || right.kind == KNOWN_NULL, &first) &&
        as_integer(right, left.kind == KNOWN_NULL, &second) &&
        il_compute(opcode, first, second, &result))
        return known_integer(result);
    return (struct known_value){0};
}
