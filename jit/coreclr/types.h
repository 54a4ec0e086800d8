// Puts the types that CoreCLR loads in the type log. It never makes the runtime load one.
#pragma once

#include "jit/values/types.h"

extern const struct object_layout coreclr_object_layout;

// For a `struct type_source`, whose handles are ClassIDs.
bool coreclr_identify_type(struct type_source *source, uint64_t handle, struct type_entry *entry);

// The runtime has just loaded this class.
void coreclr_class_loaded(uintptr_t handle);

// For a class that may have been loaded before the library was; takes in its bases and arguments.
void coreclr_log_type(uintptr_t handle);

// Whether a box of this type is never null.
bool coreclr_type_is_plain_value(uintptr_t handle);
