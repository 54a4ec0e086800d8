#include "plugin/analysis/breakpoint_objects.h"

#include "jit/symfile/object.h"

#define BELOW_ALL_MAPPINGS 16
#define USER_SPACE_SIZE (UINT64_C(1) << 47)

struct error *alias_object_write(struct arena *arena, const struct alias *aliases, size_t count,
                                 struct bytes *bytes)
{
    AUTO_WRITER struct writer names = {0};
    AUTO_WRITER struct writer symbols = {0};
    writer_u8(&names, 0);
    writer_bytes(&symbols, &(Elf64_Sym){0}, sizeof(Elf64_Sym));
    for (size_t index = 0; index < count; index++) {
        Elf64_Sym symbol = {
            .st_name = (uint32_t)names.size,
            .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
            .st_shndx = ELF_TEXT_INDEX,
            .st_value = aliases[index].address,
            .st_size = 1,
        };
        writer_string(&names, aliases[index].name);
        writer_bytes(&symbols, &symbol, sizeof(symbol));
    }
    struct contents contents = {.text_start = BELOW_ALL_MAPPINGS};
    contents.sections[SECTION_STRINGS] = (struct bytes){names.data, names.size};
    contents.sections[SECTION_SYMBOLS] = (struct bytes){symbols.data, symbols.size};
    size_t size = object_size(&contents, false);
    struct object *object = names.failed || symbols.failed ? NULL : arena_allocate(arena, 1, size);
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
