#include "jit/coreclr/jit_signature.h"

#include "jit/metadata/signature.h"

enum {
    ARGUMENT_REGISTERS = 6,
};

// Structs and floating-point numbers go elsewhere, and a type parameter may be either.
static bool takes_general_register(struct reader reader)
{
    enum element_type element = signature_element(&reader);
    if (element == ELEMENT_GENERIC_INSTANCE)
        element = signature_element(&reader);
    if (element >= ELEMENT_BOOLEAN && element <= ELEMENT_U8)
        return true;
    return element == ELEMENT_STRING || element == ELEMENT_POINTER || element == ELEMENT_BYREF ||
           element == ELEMENT_CLASS || element == ELEMENT_ARRAY || element == ELEMENT_VECTOR ||
           element == ELEMENT_OBJECT || element == ELEMENT_NATIVE_INT ||
           element == ELEMENT_NATIVE_UINT;
}

struct token_fact jit_signature_fact(const struct jit_signature *signature)
{
    bool adds_this = signature->convention & JIT_CONVENTION_HAS_THIS &&
                     !(signature->convention & JIT_CONVENTION_EXPLICIT_THIS);
    struct token_fact fact = {
        .kind = FACT_CALL,
        .argument_count = signature->parameter_count + adds_this,
        .register_prefix = adds_this,
        .returns_value = signature->return_type != JIT_TYPE_VOID,
        .table_displacement = -1,
    };
    // A return buffer or a generic context would come between `this` and the parameters.
    if (signature->return_type == JIT_TYPE_VALUE_CLASS ||
        signature->convention & JIT_CONVENTION_HIDDEN_TYPE)
        return fact;
    struct reader reader = reader_at((struct bytes){signature->blob, signature->blob_size},
                                     (uintptr_t)signature->parameters - (uintptr_t)signature->blob);
    while (fact.register_prefix < fact.argument_count &&
           fact.register_prefix < ARGUMENT_REGISTERS && takes_general_register(reader)) {
        signature_skip_type(&reader);
        fact.register_prefix++;
    }
    return fact;
}
