#include "jit/metadata/signature.h"

#include <limits.h>

#include "jit/metadata/tables.h"

enum {
    LONGER_THAN_ONE_BYTE = 0x80,
    LONGER_THAN_TWO_BYTES = 0x40,
    LONGER_THAN_FOUR_BYTES = 0x20,
    CONVENTION_GENERIC = 0x10,
    CONVENTION_HAS_THIS = 0x20,
    CONVENTION_EXPLICIT_THIS = 0x40,
};

uint32_t signature_unsigned(struct reader *reader)
{
    uint32_t first = reader_u8(reader);
    if (!(first & LONGER_THAN_ONE_BYTE))
        return first;
    if (!(first & LONGER_THAN_TWO_BYTES))
        return (first & (LONGER_THAN_TWO_BYTES - 1)) << CHAR_BIT | reader_u8(reader);
    reader->failed |= (first & LONGER_THAN_FOUR_BYTES) != 0;
    uint32_t value = first & (LONGER_THAN_FOUR_BYTES - 1);
    for (size_t index = 1; index < sizeof(value); index++)
        value = value << CHAR_BIT | reader_u8(reader);
    return reader->failed ? 0 : value;
}

int32_t signature_signed(struct reader *reader)
{
    // The sign is rotated into the lowest bit, so the magnitude's width depends on the length.
    static const uint8_t magnitude_bits[] = {[1] = 6, [2] = 13, [4] = 28};
    size_t start = reader->offset;
    uint32_t rotated = signature_unsigned(reader);
    int32_t value = (int32_t)(rotated >> 1);
    return rotated & 1 ? value - (1 << magnitude_bits[reader->offset - start]) : value;
}

uint32_t signature_token(struct reader *reader)
{
    static const enum table tables[] = {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC};
    uint32_t coded = signature_unsigned(reader);
    uint32_t tag = coded & 3;
    reader->failed |= tag == 3;
    return reader->failed ? 0 : token_make(tables[tag], token_row(coded >> 2));
}

enum element_type signature_element(struct reader *reader)
{
    for (;;) {
        enum element_type element = reader_u8(reader);
        if (element == ELEMENT_REQUIRED_MODIFIER || element == ELEMENT_OPTIONAL_MODIFIER)
            signature_token(reader);
        else if (element == ELEMENT_RUNTIME_MODIFIER)
            reader_bytes(reader, 1 + sizeof(uint64_t));
        else if (element != ELEMENT_SENTINEL && element != ELEMENT_PINNED)
            return element;
    }
}

uint32_t signature_array_shape(struct reader *reader)
{
    uint32_t rank = signature_unsigned(reader);
    for (int list = 0; list < 2; list++) // sizes, then lower bounds
        for (uint32_t count = signature_unsigned(reader); count && !reader->failed; count--)
            signature_unsigned(reader);
    return rank;
}

static void skip_types(struct reader *reader, uint32_t count, unsigned depth);

static void skip_type(struct reader *reader, unsigned depth)
{
    enum element_type element = signature_element(reader);
    switch (element) {
    case ELEMENT_VOID ... ELEMENT_STRING:
    case ELEMENT_TYPED_REFERENCE:
    case ELEMENT_NATIVE_INT:
    case ELEMENT_NATIVE_UINT:
    case ELEMENT_OBJECT:
    case ELEMENT_CANONICAL:
        break;
    case ELEMENT_VALUE_TYPE:
    case ELEMENT_CLASS:
    case ELEMENT_TYPE_PARAMETER:
    case ELEMENT_METHOD_PARAMETER:
        signature_unsigned(reader);
        break;
    case ELEMENT_IN_MODULE:
        signature_unsigned(reader);
        skip_types(reader, 1, depth);
        break;
    case ELEMENT_POINTER:
    case ELEMENT_BYREF:
    case ELEMENT_VECTOR:
        skip_types(reader, 1, depth);
        break;
    case ELEMENT_ARRAY:
        skip_types(reader, 1, depth);
        signature_array_shape(reader);
        break;
    case ELEMENT_GENERIC_INSTANCE:
        skip_types(reader, 1, depth);
        skip_types(reader, signature_unsigned(reader), depth);
        break;
    case ELEMENT_FUNCTION_POINTER:
        skip_types(reader, 1 + signature_method(reader).parameter_count, depth);
        break;
    case ELEMENT_RUNTIME_TYPE:
        reader_u64(reader);
        break;
    default:
        reader->failed = true;
    }
}

static void skip_types(struct reader *reader, uint32_t count, unsigned depth)
{
    reader->failed |= depth > SIGNATURE_DEPTH_LIMIT;
    for (; count && !reader->failed; count--)
        skip_type(reader, depth + 1);
}

void signature_skip_type(struct reader *reader)
{
    skip_type(reader, 0);
}

struct method_signature signature_method(struct reader *reader)
{
    struct method_signature signature = {0};
    uint8_t convention = reader_u8(reader);
    signature.has_this =
        (convention & CONVENTION_HAS_THIS) && !(convention & CONVENTION_EXPLICIT_THIS);
    if (convention & CONVENTION_GENERIC)
        signature.generic_count = signature_unsigned(reader);
    signature.parameter_count = signature_unsigned(reader);
    struct reader return_type = *reader;
    signature.returns_value = signature_element(&return_type) != ELEMENT_VOID;
    return signature;
}
