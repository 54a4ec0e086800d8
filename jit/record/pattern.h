// What people type for a METHOD or a PATTERN, in every command and in breakpoints.
//
//     Total   Price.Total   Shop.Price.Total    any tail of the dotted name
//     Box.Add   Box<int>.Add   Box`1.Add        generic arguments may be left out
//     Order.Zip                                 a property names its accessors
//     Price.Tot*   Shop.*   get_???             globs
//     Total(int, string)   Total()              a parameter list picks an overload
//     Shop.Price::Total   Shop.Price:Total      as the runtimes' own tools print names
//
// Names match as they are displayed, and also as they are in metadata.
#pragma once

#include "jit/base/reader.h"
#include "jit/record/method.h"

bool pattern_matches(const char *pattern, const struct method *method);

// Also if it may name an instance of a method that has no generic arguments yet.
bool pattern_matches_definition(const char *pattern, const struct method *method);

// False if no method of an assembly can match, given the heap of its metadata's strings.
bool pattern_may_be_among(const char *pattern, struct bytes names);
