// A failed range, overflow or cast check jumps to a stub behind the method's body. Each check has
// an entry of its own, and all checks for one type of exception share the call that throws.
#pragma once

#include "jit/mono/origins.h"

// Adds marks that give each stub the origins of the checks that lead to it. Returns the offset
// of the first stub, or the size of the code.
uint32_t throw_stubs_mark(struct arena *arena, struct bytes code, code_marks *marks);
