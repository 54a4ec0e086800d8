#include "jit/metadata/pe.h"

enum {
    DOS_SIGNATURE = 0x5a4d,
    DOS_PE_OFFSET = 0x3c,
    PE_SIGNATURE = 0x4550,
    PE32_MAGIC = 0x10b,
    PE32_DIRECTORIES = 96,
    PE32_PLUS_DIRECTORIES = 112,
    DIRECTORY_SIZE = 8,
    DIRECTORY_DEBUG = 6,
    DIRECTORY_CLI = 14,
    CLI_METADATA = 8,
    CLI_NATIVE_HEADER = 64,
    SECTION_SIZE = 40,
    SECTION_NAME_SIZE = 8,
    DEBUG_ENTRY_SIZE = 28,
};

struct bytes pe_bytes_at(const struct pe_image *image, uint32_t rva)
{
    for (size_t offset = 0; offset < image->sections.size; offset += SECTION_SIZE) {
        struct reader section = reader_at(image->sections, offset + SECTION_NAME_SIZE);
        uint32_t size = reader_u32(&section);
        uint32_t address = reader_u32(&section);
        uint32_t file_size = reader_u32(&section);
        size_t file_offset = reader_u32(&section);
        if (file_size < size)
            size = file_size;
        if (rva < address || rva - address >= size)
            continue;
        uint32_t distance = rva - address;
        struct reader content =
            reader_at(image->bytes, image->layout == PE_MAPPED ? rva : file_offset + distance);
        return reader_bytes(&content, size - distance);
    }
    return (struct bytes){0};
}

static struct bytes sized_bytes_at(const struct pe_image *image, uint32_t rva, uint32_t size)
{
    struct reader content = reader_at(pe_bytes_at(image, rva), 0);
    return reader_bytes(&content, size);
}

struct bytes pe_read_directory(const struct pe_image *image, struct reader *reader)
{
    uint32_t rva = reader_u32(reader);
    return sized_bytes_at(image, rva, reader_u32(reader));
}

static struct bytes directory_at(const struct pe_image *image, struct bytes header, size_t offset)
{
    struct reader reader = reader_at(header, offset);
    return pe_read_directory(image, &reader);
}

struct error *pe_open(struct pe_image *image, struct bytes bytes, enum pe_layout layout)
{
    *image = (struct pe_image){.bytes = bytes, .layout = layout};
    struct reader reader = reader_at(bytes, 0);
    if (reader_u16(&reader) != DOS_SIGNATURE)
        return error_create("not a PE file");
    reader = reader_at(bytes, DOS_PE_OFFSET);
    reader = reader_at(bytes, reader_u32(&reader));
    if (reader_u32(&reader) != PE_SIGNATURE)
        return error_create("not a PE file");
    reader_u16(&reader); // machine
    size_t section_count = reader_u16(&reader);
    reader_bytes(&reader, 3 * sizeof(uint32_t)); // time stamp, symbol table
    size_t optional_size = reader_u16(&reader);
    reader_u16(&reader); // characteristics
    struct reader optional = reader_at(reader_bytes(&reader, optional_size), 0);
    image->sections = reader_bytes(&reader, section_count * SECTION_SIZE);
    if (reader.failed)
        return error_create("the PE headers are cut short at offset %zu", reader.offset);

    size_t first = reader_u16(&optional) == PE32_MAGIC ? PE32_DIRECTORIES : PE32_PLUS_DIRECTORIES;
    image->debug_directory =
        directory_at(image, optional.bytes, first + (size_t)DIRECTORY_DEBUG * DIRECTORY_SIZE);
    struct bytes cli =
        directory_at(image, optional.bytes, first + (size_t)DIRECTORY_CLI * DIRECTORY_SIZE);
    image->metadata = directory_at(image, cli, CLI_METADATA);
    image->native_header = directory_at(image, cli, CLI_NATIVE_HEADER);
    if (!image->metadata.size)
        return error_create("the PE file is cut short, or is not a .NET assembly");
    return NULL;
}

bool pe_debug_entry(const struct pe_image *image, uint32_t index, struct pe_debug_entry *entry)
{
    struct reader reader = reader_at(image->debug_directory, (size_t)index * DEBUG_ENTRY_SIZE);
    reader_u32(&reader); // characteristics
    entry->stamp = reader_u32(&reader);
    reader_u16(&reader); // major version
    entry->minor_version = reader_u16(&reader);
    entry->type = (enum pe_debug_type)reader_u32(&reader);
    uint32_t size = reader_u32(&reader);
    entry->data = sized_bytes_at(image, reader_u32(&reader), size);
    return !reader.failed;
}
