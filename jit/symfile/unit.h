// The writers of one record's sections. They run under `arena_guard` on the symfile's scratch.
#pragma once

#include "jit/symfile/abbreviations.h"
#include "jit/symfile/symfile.h"

// DWARF has a line 0 for code that has no line, but GDB gives such code the line before it, and
// stops a `next` in any gap of the table. So in a method with lines, that code gets a file of its
// own, whose one line starts no statement.
#define NO_SOURCE_FILE "<no source>"

enum {
    DWARF_VERSION = 4,
    FDE_RANGE_OFFSET = 16, // after the length, the CIE pointer and the address
};

struct unit {
    struct symfile *symfile;
    const struct record *record;
    struct arena *arena;
    bool has_lines;
    ARRAY(const char *) files;
    struct map file_numbers; // by the hash of the path
};

static inline bool position_is_known(struct source_position position)
{
    return position.file && position.file[0] && position.line;
}

static inline uint32_t span_end(const struct record *record, uint32_t index)
{
    return index + 1 < record->span_count ? record->spans[index + 1].offset : record->code_size;
}

// The file's number in the line table, which is therefore written last.
uint32_t unit_file_number(struct unit *unit, const char *file);

void write_common_frame(struct writer *out);

// Gives the offset of the unit's own DIE.
uint32_t unit_write_entries(struct unit *unit);
void unit_write_lines(struct unit *unit);
// A whole line table, of one statement.
void write_lone_line(struct writer *out, uint64_t address, struct source_position position);
void write_frames(struct writer *out, const struct record *record);

// DWARF prefixes most things with their length.
static inline size_t length_begin(struct writer *out)
{
    writer_u32(out, 0);
    return out->size;
}

static inline void length_end(struct writer *out, size_t start)
{
    writer_patch_u32(out, start - sizeof(uint32_t), (uint32_t)(out->size - start));
}

// Ends with `length_end`.
static inline size_t unit_header_begin(struct writer *out)
{
    size_t start = length_begin(out);
    writer_u16(out, DWARF_VERSION);
    writer_u32(out, 0); // the offset of the abbreviations
    writer_u8(out, sizeof(uint64_t));
    return start;
}
