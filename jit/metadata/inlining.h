// A ReadyToRun image's list of the methods that were inlined, at any depth, into each of its own.
// Non-versionable methods are not listed.
#pragma once

#include "jit/metadata/native_format.h"
#include "jit/metadata/pe.h"

struct inlining_reader {
    struct native_entries entries;
    struct reader entry;
    uint32_t remaining; // numbers in the entry
    uint32_t inliner_row;
    bool names_modules;
    bool is_incomplete; // there is no list, or what was read is damaged or involves another module
};

struct inlining_reader inlining_open(const struct pe_image *image);

// Each gives a MethodDef, or zero at the end. The inliners are those of the last inlinee.
uint32_t inlining_next_inlinee(struct inlining_reader *reader);
uint32_t inlining_next_inliner(struct inlining_reader *reader);
