// The identifier by which CoreCLR is told to load the library.
#pragma once

#include "jit/coreclr/com.h"

#define PROFILER_CLASS_TEXT "6A69746C-656E-4073-8000-6A69746C656E"

static const struct guid profiler_class = {
    0x6a69746c, 0x656e, 0x4073, {0x80, 0x00, 0x6a, 0x69, 0x74, 0x6c, 0x65, 0x6e}};

// The JIT reports its inline tree when this is not zero. With this value nobody else has asked for
// the tree, so the library does not pass it on to the runtime.
#define RICH_MAPPINGS_VARIABLE "DOTNET_RichDebugInfo"
#define RICH_MAPPINGS_ONLY_FOR_US "2"
