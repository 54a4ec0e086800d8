// Undoes the names that compilers give to lambdas, local functions, iterators and async methods.
// Knows Roslyn (C# and Visual Basic) and Mono's mcs.
#pragma once

#include "jit/base/writer.h"

// Part of a longer string.
struct word {
    const char *start;
    size_t size;
};

enum generated_type {
    GENERATED_NONE,
    GENERATED_CLOSURE,       // holds lambdas and what they capture
    GENERATED_STATE_MACHINE, // its MoveNext is the body of an iterator or an async method
};

// Sets `origin` to the name of the method that the type was made for, or to nothing if it is not
// told. That name may be a generated one itself.
enum generated_type generated_type_classify(struct word name, struct word *origin);

// A file-local type without its prefix; any other type unchanged.
struct word generated_type_as_written(struct word name);

// "<Sum>b__2_0" as "Sum.lambda#1", "<Sum>g__Add|2_0" as "Sum.Add", and an ordinary name as it is.
// `generic_suffix` goes after the name of the method that the author declared in the type.
void generated_write_method(struct writer *text, struct word name, const char *generic_suffix);
