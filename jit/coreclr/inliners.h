// Which precompiled methods have inlined something that the user's breakpoints are waiting for.
#pragma once

#include "jit/base/reader.h"
#include "jit/coreclr/modules.h"

// `patterns` are those of jit/agent/patterns.h. Any thread may call this.
struct error *inliners_hold_awaited(struct coreclr_module *module, uint32_t token,
                                    struct bytes patterns, bool *holds);
