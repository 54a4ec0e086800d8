// The IL instructions that call a method or take its address.
#pragma once

#include "jit/metadata/il.h"
#include "jit/mono/known.h"
#include "jit/record/record.h"

struct site {
    uint32_t node;
    struct il_instruction instruction;
    const struct known_method *callee; // NULL for calli
    enum dispatch dispatch;            // DISPATCH_NONE where only the address is taken
    bool has_tail_prefix;
};

bool site_is_at(struct bytes il, uint32_t il_offset);

// Sets all but the node. Ask only about a site that the JIT has read: looking up any other token
// could load an assembly.
struct error *site_read(const struct known_method *caller, struct bytes il, uint32_t il_offset,
                        struct site *site);
