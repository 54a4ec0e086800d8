// The fields that compilers make for properties, and for the variables that a lambda captures or
// that live across an `await` or a `yield`. Knows Roslyn (C# and Visual Basic) and Mono's mcs.
#pragma once

#include "jit/base/arena.h"
#include "jit/metadata/generated_names.h"

// By the last part of a definition's name.
enum generated_type captures_classify(const char *definition);

// "Total" for "<Total>k__BackingField", "sum" for "<sum>5__2", "this" for "<>4__this", and an
// ordinary name as it is. NULL for one that the author never wrote. Call it under `arena_guard`.
const char *captures_name_as_written(struct arena *arena, const char *name);

// Which of a state machine's hoisted scopes the field has, counting from 1; zero if none.
uint32_t captures_scope_number(const char *name);
