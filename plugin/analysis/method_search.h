// Finds methods by what the user typed; jit/record/pattern.h has the forms.
#pragma once

#include "plugin/target/target.h"

// Every root, inlinee and callee that matches. No match is an error, which suggests near names.
struct error *methods_find(struct target *target, const char *pattern, struct arena *arena,
                           struct method_list *found);

// The names that `prefix` starts, each from the part where it does so; some may repeat.
struct error *methods_complete(struct target *target, const char *prefix,
                               void (*offer)(void *context, const char *name), void *context);
