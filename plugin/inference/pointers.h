// Where IL takes the address of a method. Call these under `arena_guard` of the resolver's arena.
#pragma once

#include "jit/record/record.h"
#include "plugin/inference/resolver.h"

typedef ARRAY(struct taken_address) taken_addresses;

// Adds what the ldftn or ldvirtftn at `offset` in some `code` of `home` takes.
void pointers_add_at(struct resolver *resolver, struct known_assembly *home, struct bytes code,
                     uint32_t offset, taken_addresses *addresses);

// Adds each place in the method's own assembly that takes its address. The code there is mostly
// precompiled and never comes under inference, yet its delegates lead to the method.
void pointers_add_to(struct resolver *resolver, const struct known_method *method,
                     taken_addresses *addresses);

#define DELEGATE_BINDER "CreateDelegate"

// Whether any assembly may ask reflection for a delegate. The core library asks only for its own
// use, as for the lines of a stack trace.
bool pointers_may_be_reflected(struct resolver *resolver);
