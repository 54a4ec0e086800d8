// Which records the user's breakpoints are waiting for. A location is a method, as in
// jit/record/pattern.h, or FILE:LINE. LOCATION_ANY_SOURCE stands for all code that has lines.
#pragma once

#include "jit/base/reader.h"
#include "jit/record/record.h"

#define LOCATION_ANY_SOURCE ":0"

enum {
    SIGNATURE_LINES = 4, // so far before a method's first statement, a line may stand for that
};

bool location_is_line(const char *location);

// The line of a FILE:LINE, if `file` may be its file; otherwise zero.
uint32_t location_line_in(const char *location, const char *file);

// Whether the record holds the location, in its root or in an inlined copy.
bool location_matches(const char *location, const struct record *record);

// Whether a breakpoint on a FILE:LINE may be at `place`: on that line, or later in its method.
bool location_holds_place(const char *location, const struct record *record, struct place place);

// `patterns` is a series of NUL-terminated locations.
bool patterns_match(struct bytes patterns, const struct record *record);

// The same for a method as metadata has it, with no generic arguments, and for all its instances.
bool location_matches_definition(const char *location, const struct method *method,
                                 struct sequence_points points);
bool patterns_match_definition(struct bytes patterns, const struct method *method,
                               struct sequence_points points);
