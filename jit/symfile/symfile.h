// Records to DWARF 4, one compilation unit each. GDB then shows a record as a C function named
// `display`, with its lines, its inlined frames and its call-frame information.
#pragma once

#include "jit/base/arena.h"
#include "jit/record/encode.h"

enum section {
    SECTION_STRINGS, // shared by the DWARF, the symbols and the encoded records
    SECTION_RECORDS,
    SECTION_ABBREVIATIONS,
    SECTION_INFO,
    SECTION_LINES,
    SECTION_RANGES,
    SECTION_LOCATIONS,
    SECTION_FRAMES,
    SECTION_SYMBOLS,
    SECTION_COUNT,
};

// What an object holds. Its sections only ever grow.
struct contents {
    struct bytes sections[SECTION_COUNT];
    uint64_t text_start;
    uint32_t starts[SECTION_COUNT]; // of those bytes in their sections; the object has the earlier
    uint32_t expected[SECTION_COUNT]; // sizes that they are likely to reach, or zero
};

// A zeroed symfile is empty and ready.
struct symfile {
    struct string_pool strings;
    struct encoder encoder;
    struct writer abbreviations;
    struct writer info;
    struct writer lines;
    struct writer ranges;
    struct writer locations;
    struct writer frames;
    struct writer symbols;
    uint32_t drained[SECTION_COUNT];
    uint64_t text_start;
    struct arena scratch;
};

// Where one record lies in the sections, for withdrawing it.
struct footprint {
    uint32_t entry;
    uint32_t unit_entry;
    uint32_t symbol;
    uint32_t frames_start;
    uint32_t frames_end;
};

// Leaves the symfile empty and ready.
void symfile_deinit(struct symfile *symfile);
#define AUTO_SYMFILE __attribute__((cleanup(symfile_deinit)))

// The record must have passed `record_check`. After an error, only `symfile_deinit` may follow.
struct error *symfile_add(struct symfile *symfile, const struct record *record,
                          struct footprint *footprint);

// Drops the bytes that an object has taken over. Later contents only extend that object.
void symfile_drain(struct symfile *symfile);

// Where in the section its next byte goes.
uint32_t symfile_offset(const struct symfile *symfile, enum section section);

// Whether memory ran out in any section.
bool symfile_has_failed(const struct symfile *symfile);

// Valid until the symfile next changes.
struct contents symfile_contents(const struct symfile *symfile);
