// Which records the user's breakpoints are waiting for.
#pragma once

#include "jit/base/reader.h"
#include "jit/record/record.h"

// `patterns` is a series of NUL-terminated method patterns.
bool patterns_match(struct bytes patterns, const struct record *record);
