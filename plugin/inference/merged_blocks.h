// The C# compiler keeps one of two equal blocks, as in `if (c) return F(); return F();`, and the
// symbols then have only that one's lines.
#pragma once

#include "plugin/inference/inference.h"

// Whether the IL at `il_offset` may also stand for code on another line. False without the files.
bool merged_block_holds(struct inference *inference, const struct method *method,
                        uint32_t il_offset);
