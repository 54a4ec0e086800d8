// From Mono's method handles to names.
#pragma once

#include "jit/mono/known.h"

// Sets all of a method but its id. The strings go in `arena`.
struct error *naming_describe(MonoMethod *handle, struct arena *arena, struct known_method *known);
