#include "jit/metadata/inlining.h"

#include "jit/metadata/ready_to_run.h"
#include "jit/metadata/tables.h"

// readytorun.h
enum {
    HEADER_FLAGS = 8,
    IMAGE_HAS_WIDE_VERSION_BUBBLE = 0x40,
    INLINEE_FLAG_BITS = 2,
    INLINEE_CROSSES_MODULES = 0x3,
    INLINER_HAS_MODULE = 0x1,
};

struct inlining_reader inlining_open(const struct pe_image *image)
{
    struct bytes section = ready_section(image, READY_INLINING);
    struct reader header = reader_at(image->native_header, HEADER_FLAGS);
    return (struct inlining_reader){
        .entries = native_table_entries(section),
        .names_modules = reader_u32(&header) & IMAGE_HAS_WIDE_VERSION_BUBBLE,
        .is_incomplete = !section.size,
    };
}

uint32_t inlining_next_inlinee(struct inlining_reader *reader)
{
    while (native_table_next(&reader->entries, &reader->entry)) {
        uint32_t count = native_unsigned(&reader->entry);
        uint32_t inlinee = native_unsigned(&reader->entry);
        uint32_t heading = 1U + reader->names_modules;
        if (count < heading || (inlinee & INLINEE_CROSSES_MODULES) ||
            (reader->names_modules && native_unsigned(&reader->entry) != 0)) {
            reader->is_incomplete = true;
            continue;
        }
        reader->remaining = count - heading;
        reader->inliner_row = 0;
        return token_make(TABLE_METHOD_DEF, token_row(inlinee >> INLINEE_FLAG_BITS));
    }
    return 0;
}

uint32_t inlining_next_inliner(struct inlining_reader *reader)
{
    if (!reader->remaining)
        return 0;
    reader->remaining--;
    uint32_t advance = native_unsigned(&reader->entry);
    reader->inliner_row += advance >> reader->names_modules;
    if (reader->entry.failed || (reader->names_modules && (advance & INLINER_HAS_MODULE))) {
        reader->is_incomplete = true;
        return 0;
    }
    return token_make(TABLE_METHOD_DEF, token_row(reader->inliner_row));
}
