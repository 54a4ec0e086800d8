// What the IL around a frame's call says. Each answer is false if the assembly cannot be read.
#pragma once

#include "plugin/analysis/logical_stack.h"

// The call is the last thing that the method does.
bool frame_returns_after_call(const struct logical_frame *frame);

// A catch block of the method is sure to take the exception. `types` are the full names of its type
// and base types, each between two line breaks.
bool frame_catches(const struct logical_frame *frame, const char *types);
