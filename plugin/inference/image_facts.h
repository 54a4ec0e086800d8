// What a ReadyToRun image tells of its code besides the statements: whom it calls, and what it has
// inlined. Call these under `arena_guard` of the resolver's arena.
#pragma once

#include "plugin/inference/resolver.h"

enum import_kind {
    IMPORT_UNKNOWN,
    IMPORT_NONE, // the call goes through a virtual table or a delegate
    IMPORT_METHOD,
    IMPORT_VIRTUAL_METHOD,
    IMPORT_THROW,        // the helper behind a throw instruction
    IMPORT_FAILED_CHECK, // a helper that throws for a bad index, an overflow ...
    IMPORT_HELPER,
};

struct import {
    enum import_kind kind;
    const struct known_method *method;
};

// What the runtime puts in the cell at `rva`.
struct import image_import(struct resolver *resolver, struct known_assembly *assembly,
                           uint32_t rva);

struct method_set {
    const struct known_method **items;
    uint32_t count;
};

// What was inlined, at any depth, into any instance of `root`, except non-versionable methods.
// False if the image does not tell.
bool image_inlinees(struct resolver *resolver, const struct known_method *root,
                    struct method_set *inlinees);
