#include "plugin/analysis/breakpoint_objects.h"

#include "jit/symfile/object.h"

#define BELOW_ALL_MAPPINGS 16
#define USER_SPACE_SIZE (UINT64_C(1) << 47)

static struct object *make_object(struct arena *arena, struct contents contents,
                                  struct bytes *bytes)
{
    contents.text_start = BELOW_ALL_MAPPINGS;
    size_t size = object_size(&contents, false);
    struct object *object = arena_allocate(arena, 1, size);
    if (object) {
        object_init(object, &contents, false);
        object_extend(object, &contents);
    }
    *bytes = (struct bytes){(const uint8_t *)object, size};
    return object;
}

struct error *alias_object_write(struct arena *arena, const struct alias *aliases, size_t count,
                                 struct bytes *object)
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
    struct contents contents = {0};
    contents.sections[SECTION_STRINGS] = (struct bytes){names.data, names.size};
    contents.sections[SECTION_SYMBOLS] = (struct bytes){symbols.data, symbols.size};
    bool is_made = !names.failed && !symbols.failed && make_object(arena, contents, object);
    return is_made ? NULL : &error_no_memory;
}

struct error *anchor_object_write(struct arena *arena, struct bytes *object)
{
    struct object *anchor = make_object(arena, (struct contents){0}, object);
    if (!anchor)
        return &error_no_memory;
    // GDB leaves thread-local sections out of its address map, so this one hides no other.
    for (size_t table = 0; table < 2; table++) {
        anchor->tables[table][ELF_TEXT_INDEX].sh_flags |= SHF_TLS;
        anchor->tables[table][ELF_TEXT_INDEX].sh_size = USER_SPACE_SIZE;
    }
    return NULL;
}
