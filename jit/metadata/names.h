// Types and methods as C# programmers write them.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/writer.h"
#include "jit/metadata/signature.h"
#include "jit/metadata/tables.h"
#include "jit/record/method.h"

enum {
    // Generic types can nest without end, so a name stops growing here, and "..." marks the cut.
    NAME_SIZE_LIMIT = 4096,
    NESTING_LIMIT = 64, // of types declared within types
};

// Each already written as C#. A missing or NULL one shows as its parameter's name: "T".
struct generic_arguments {
    const char *const *names;
    uint32_t count;
};

struct instantiation {
    struct generic_arguments type; // those of enclosing types first, as in metadata
    struct generic_arguments method;
};

// A TypeDef or TypeRef, as metadata spells it.
struct type_identity {
    const char *name_space;
    const char *name;
    uint32_t enclosing; // a token, or zero
};

// Where names come from: an assembly's tables, or callbacks for what only a runtime knows.
struct name_source {
    const struct metadata *metadata; // may be NULL
    // Optional: a type that `metadata` lacks. The strings must outlive the call that asked.
    struct type_identity (*find_type)(void *context, uint32_t token);
    // Optional: the TypeDef of a runtime's type handle in a signature, and where that is declared.
    uint32_t (*find_runtime_type)(void *context, uint64_t handle, struct name_source *source);
    void *context;
};

struct type_identity names_identify_type(const struct name_source *source, uint32_t token);

// The element type that signatures use for a type such as System.Int32; zero for most types.
enum element_type names_element_type(struct type_identity type);

// "int" for ELEMENT_I4; NULL for an element type that is not a type by itself.
const char *names_keyword(enum element_type element);

// A TypeDef or TypeRef as a generic argument or parameter shows it, with no namespace:
// "int", "List<string>", "Outer<T>.Inner".
void names_write_type(struct writer *text, const struct name_source *source, uint32_t token,
                      struct generic_arguments arguments);

// "[]", "[,]" and so on.
void names_write_array_suffix(struct writer *text, uint32_t rank);

// The method whose generic parameters a signature may mention.
struct name_scope {
    const struct name_source *source;
    uint32_t type;   // a TypeDef, or zero
    uint32_t method; // a MethodDef, or zero
    struct instantiation instantiation;
};

// Reads one type from a signature, and writes it in the same style: "ref int[]".
void names_write_signature_type(struct writer *text, const struct name_scope *scope,
                                struct reader *signature);

// Sets `name`, `type`, `display` and `parameters`, all copied into `arena`. Without a type in
// `scope`, as for a dynamic method, `type` is empty and `display` is the name alone.
struct error *names_describe_method(const struct name_scope *scope, const char *name,
                                    struct bytes signature, struct arena *arena,
                                    struct method *method);
