// Signatures and the compressed integers that they are made of (ECMA-335, II.23.2). Anything
// malformed sets the reader's `failed`.
#pragma once

#include "jit/base/reader.h"

// II.23.1.16
enum element_type {
    ELEMENT_VOID = 0x01,
    ELEMENT_BOOLEAN,
    ELEMENT_CHAR,
    ELEMENT_I1,
    ELEMENT_U1,
    ELEMENT_I2,
    ELEMENT_U2,
    ELEMENT_I4,
    ELEMENT_U4,
    ELEMENT_I8,
    ELEMENT_U8,
    ELEMENT_R4,
    ELEMENT_R8,
    ELEMENT_STRING,
    ELEMENT_POINTER,
    ELEMENT_BYREF,
    ELEMENT_VALUE_TYPE,
    ELEMENT_CLASS,
    ELEMENT_TYPE_PARAMETER,
    ELEMENT_ARRAY,
    ELEMENT_GENERIC_INSTANCE,
    ELEMENT_TYPED_REFERENCE,
    ELEMENT_NATIVE_INT = 0x18,
    ELEMENT_NATIVE_UINT,
    ELEMENT_FUNCTION_POINTER = 0x1b,
    ELEMENT_OBJECT,
    ELEMENT_VECTOR,
    ELEMENT_METHOD_PARAMETER,
    ELEMENT_REQUIRED_MODIFIER,
    ELEMENT_OPTIONAL_MODIFIER,
    ELEMENT_RUNTIME_TYPE,     // CoreCLR's own: a type handle follows
    ELEMENT_RUNTIME_MODIFIER, // CoreCLR's own: a byte and a type handle follow
    ELEMENT_CANONICAL = 0x3e, // in ReadyToRun images: any reference type, in shared generic code
    ELEMENT_IN_MODULE = 0x3f, // in ReadyToRun images: a module's index, then a type of that module
    ELEMENT_SENTINEL = 0x41,
    ELEMENT_PINNED = 0x45,
};

enum {
    SIGNATURE_DEPTH_LIMIT = 128, // of types within types
};

uint32_t signature_unsigned(struct reader *reader);
int32_t signature_signed(struct reader *reader);

// A TypeDef, TypeRef or TypeSpec.
uint32_t signature_token(struct reader *reader);

// The next element type, past any custom modifiers, sentinel and `pinned`.
enum element_type signature_element(struct reader *reader);

// Reads what follows the item type of an ELEMENT_ARRAY, and gives the rank.
uint32_t signature_array_shape(struct reader *reader);

void signature_skip_type(struct reader *reader);

struct method_signature {
    bool has_this; // passed, and not counted among the parameters
    bool returns_value;
    uint32_t generic_count;
    uint32_t parameter_count;
};

// Leaves the reader at the return type, which the parameters' types follow.
struct method_signature signature_method(struct reader *reader);
