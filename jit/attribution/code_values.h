// Follows values through the registers and the frame, to tell what each event works on.
#pragma once

#include "jit/attribution/code_graph.h"

// The first `argument_count` argument registers hold the root's arguments at the entry.
void code_values_trace(struct arena *arena, struct code_graph *graph, uint32_t argument_count);
