// Lines for code of which the runtime knows only where each of the root's statements starts.
#pragma once

#include "jit/metadata/ready_to_run.h"
#include "jit/record/record.h"

// Sets the spans of a record that has its root node. Call it under `arena_guard`.
void spans_from_statements(struct arena *arena, struct record *record, struct statement_map map,
                           struct sequence_points points);
