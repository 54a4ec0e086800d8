// Whether the line table's row of a line is a true place for its breakpoint.
#pragma once

#include "plugin/inference/placement.h"

// Whether the place is on the line, or in a call that is inlined there.
bool place_is_in_line(const struct record *record, struct place place, struct place line);

// Where the table first has the line, as jit/symfile/lines.c writes it; or NULL.
const struct span *line_first_row(const struct record *record, struct place line);

// Whether the breakpoint belongs at the placement instead, and GDB can be made to put it there.
bool placement_beats_row(const struct record *record, struct placement placement, struct place line,
                         const struct span *row);

// Whether the row may run more or less often than the line.
bool row_is_in_doubt(const struct record *record, struct placement placement, struct place line,
                     const struct span *row);
