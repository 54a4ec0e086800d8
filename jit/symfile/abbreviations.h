// .debug_abbrev: every kind of DIE that we write. One table serves all units.
#pragma once

#include "jit/base/writer.h"

enum abbreviation {
    WITHDRAWN_UNIT = 1,
    UNIT,
    UNIT_WITH_LINES,
    METHOD,
    INLINED_METHOD,
    INLINED_COPY,
    SCATTERED_COPY,
    BLOCK,
    SCATTERED_BLOCK,
    ARGUMENT,
    ARGUMENT_NOWHERE,
    LOCAL,
    LOCAL_NOWHERE,
    PRIMITIVE,
    STRUCT_DECLARATION,
    POINTER,
    VOID_POINTER,
    REFERENCE,
    ARRAY_REFERENCE,
    ALIAS,
    MANAGED_ARRAY,
    DIMENSION,
    BOUNDED_DIMENSION,
    TYPE_UNIT,
    STRUCT_DEFINITION,
    MEMBER,
    INLINE_ARRAY,
    INLINE_DIMENSION,
    ENUM_DEFINITION,
    ENUMERATOR,
    VOID_ALIAS,
};

void write_abbreviations(struct writer *out);
