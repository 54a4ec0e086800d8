#include "plugin/analysis/breakpoint_objects.h"

#include <libdwarf/dwarf.h>

#include "jit/symfile/object.h"
#include "jit/symfile/unit.h"

#define BELOW_ALL_MAPPINGS 16
#define USER_SPACE_SIZE (UINT64_C(1) << 47)

enum {
    LINE_UNIT = 1, // the only abbreviation
};

static const uint8_t abbreviations[] = {
    LINE_UNIT,
    DW_TAG_compile_unit,
    DW_CHILDREN_no,
    DW_AT_name,
    DW_FORM_string,
    DW_AT_language,
    DW_FORM_data1,
    DW_AT_stmt_list,
    DW_FORM_sec_offset,
    DW_AT_low_pc,
    DW_FORM_addr,
    DW_AT_high_pc,
    DW_FORM_data1,
    0,
    0,
    0,
};

// The unit claims one byte where there is no code. So GDB reads it to find a line, but never to
// name an address.
static void write_line_unit(struct writer *info, struct writer *lines, const struct alias *alias)
{
    size_t start = unit_header_begin(info);
    writer_u8(info, LINE_UNIT);
    writer_string(info, alias->name);
    writer_u8(info, DW_LANG_C99);
    writer_u32(info, (uint32_t)lines->size);
    writer_u64(info, BELOW_ALL_MAPPINGS);
    writer_u8(info, 1);
    length_end(info, start);
    write_lone_line(lines, alias->address, (struct source_position){alias->name, alias->line});
}

struct error *alias_object_write(struct arena *arena, const struct alias *aliases, size_t count,
                                 struct bytes *bytes)
{
    AUTO_WRITER struct writer names = {0};
    AUTO_WRITER struct writer symbols = {0};
    AUTO_WRITER struct writer info = {0};
    AUTO_WRITER struct writer lines = {0};
    writer_u8(&names, 0);
    writer_bytes(&symbols, &(Elf64_Sym){0}, sizeof(Elf64_Sym));
    for (size_t index = 0; index < count; index++) {
        if (aliases[index].line) {
            write_line_unit(&info, &lines, &aliases[index]);
            continue;
        }
        uint32_t size = aliases[index].size;
        Elf64_Sym symbol = {
            .st_name = (uint32_t)names.size,
            .st_info = ELF64_ST_INFO(STB_GLOBAL, size ? STT_OBJECT : STT_FUNC),
            .st_shndx = size ? ELF_FIRST_SECTION_INDEX + SECTION_RECORDS : ELF_TEXT_INDEX,
            .st_value = aliases[index].address,
            .st_size = size ? size : 1,
        };
        writer_string(&names, aliases[index].name);
        writer_bytes(&symbols, &symbol, sizeof(symbol));
    }
    struct contents contents = {.text_start = BELOW_ALL_MAPPINGS};
    contents.sections[SECTION_STRINGS] = (struct bytes){names.data, names.size};
    contents.sections[SECTION_SYMBOLS] = (struct bytes){symbols.data, symbols.size};
    contents.sections[SECTION_ABBREVIATIONS] = (struct bytes){abbreviations, sizeof(abbreviations)};
    contents.sections[SECTION_INFO] = (struct bytes){info.data, info.size};
    contents.sections[SECTION_LINES] = (struct bytes){lines.data, lines.size};
    size_t size = object_size(&contents, false);
    struct object *object = names.failed || symbols.failed || info.failed || lines.failed
                                ? NULL
                                : arena_allocate(arena, 1, size);
    if (!object)
        return &error_no_memory;
    object_init(object, &contents, false);
    object_extend(object, &contents);
    *bytes = (struct bytes){(const uint8_t *)object, size};
    return NULL;
}

struct error *object_anchor(void *object, size_t size)
{
    if (size < sizeof(struct object) || !object_sections(object))
        return error_create("this is no object of jitlens");
    Elf64_Shdr *section = (Elf64_Shdr *)&object_sections(object)[SECTION_RECORDS];
    section->sh_type = SHT_NOBITS;
    // GDB leaves thread-local sections out of its address map, so this one hides no other.
    section->sh_flags = SHF_ALLOC | SHF_TLS;
    section->sh_addr = BELOW_ALL_MAPPINGS;
    section->sh_size = USER_SPACE_SIZE;
    return NULL;
}
