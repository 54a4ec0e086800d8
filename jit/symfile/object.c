#include "jit/symfile/object.h"

#include <stdatomic.h>
#include <sys/param.h>

#include "jit/base/memory.h"
#include "jit/symfile/unit.h"

enum {
    ALIGNMENT = 8,
    LEAST_ROOM = 4096,
};

const char *section_name(enum section section)
{
    static const char *const names[SECTION_COUNT] = {
        [SECTION_STRINGS] = ".debug_str",          [SECTION_RECORDS] = ".jitlens",
        [SECTION_ABBREVIATIONS] = ".debug_abbrev", [SECTION_INFO] = ".debug_info",
        [SECTION_LINES] = ".debug_line",           [SECTION_RANGES] = ".debug_ranges",
        [SECTION_FRAMES] = ".debug_frame",         [SECTION_SYMBOLS] = ".symtab",
        [SECTION_LOCATIONS] = ".debug_loc",
    };
    return names[section];
}

static size_t size_of(const struct contents *contents, enum section section)
{
    return contents->starts[section] + contents->sections[section].size;
}

static size_t capacity_for(const struct contents *contents, enum section section, bool has_room)
{
    size_t size = size_of(contents, section);
    size_t expected = contents->expected[section];
    size_t capacity = has_room ? MAX(size + size / 2, expected + expected / 4) + LEAST_ROOM : size;
    return (capacity + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

size_t object_size(const struct contents *contents, bool has_room)
{
    size_t size = sizeof(struct object);
    for (enum section section = 0; section < SECTION_COUNT; section++)
        size += capacity_for(contents, section, has_room);
    return size;
}

static size_t table_offset(size_t which)
{
    return offsetof(struct object, tables) + which * ELF_SECTION_COUNT * sizeof(Elf64_Shdr);
}

const Elf64_Shdr *object_sections(const struct object *object)
{
    for (size_t which = 0; which < 2; which++) {
        if (object->header.e_shoff == table_offset(which))
            return object->tables[which] + ELF_FIRST_SECTION_INDEX;
    }
    return NULL;
}

static Elf64_Shdr *describe(struct object *object, size_t index, const char *name, uint32_t type)
{
    Elf64_Shdr *names = &object->tables[0][ELF_NAMES_INDEX];
    Elf64_Shdr *section = &object->tables[0][index];
    section->sh_name = (uint32_t)names->sh_size;
    section->sh_type = type;
    section->sh_addralign = 1;
    size_t size = strlen(name) + 1;
    memcpy(object->names + names->sh_size, name, size);
    names->sh_size += size;
    return section;
}

void object_init(struct object *object, const struct contents *contents, bool has_room)
{
    object->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_EXEC,
        .e_machine = EM_X86_64,
        .e_version = EV_CURRENT,
        .e_shoff = table_offset(0),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = ELF_SECTION_COUNT,
        .e_shstrndx = ELF_NAMES_INDEX,
    };
    Elf64_Shdr *table = object->tables[0];
    table[ELF_NAMES_INDEX].sh_size = 1;
    describe(object, ELF_NAMES_INDEX, ".shstrtab", SHT_STRTAB)->sh_offset =
        offsetof(struct object, names);

    // .text is empty. The methods of different objects interleave, with each other and with native
    // libraries, and GDB ignores a section that overlaps another; but it finds code that is in no
    // section through the DWARF. GDB 18 still needs the section to exist.
    Elf64_Shdr *text = describe(object, ELF_TEXT_INDEX, ".text", SHT_NOBITS);
    text->sh_flags = SHF_ALLOC | SHF_EXECINSTR;
    text->sh_addr = contents->text_start;

    Elf64_Shdr *sections = table + ELF_FIRST_SECTION_INDEX;
    object->size = sizeof(*object);
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        describe(object, ELF_FIRST_SECTION_INDEX + section, section_name(section), SHT_PROGBITS);
        sections[section].sh_offset = object->size;
        object->size += capacity_for(contents, section, has_room);
    }
    describe(object, ELF_STRTAB_INDEX, ".strtab", SHT_STRTAB)->sh_offset =
        sections[SECTION_STRINGS].sh_offset;
    sections[SECTION_SYMBOLS].sh_type = SHT_SYMTAB;
    sections[SECTION_SYMBOLS].sh_link = ELF_STRTAB_INDEX;
    sections[SECTION_SYMBOLS].sh_info = 1; // the first global symbol
    sections[SECTION_SYMBOLS].sh_entsize = sizeof(Elf64_Sym);
    memcpy(object->tables[1], table, sizeof(object->tables[1]));
}

bool object_extend(struct object *object, const struct contents *contents)
{
    const Elf64_Shdr *sections = object_sections(object);
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        size_t end = section + 1 < SECTION_COUNT ? sections[section + 1].sh_offset : object->size;
        if (size_of(contents, section) > end - sections[section].sh_offset)
            return false;
    }

    size_t spare = object->header.e_shoff == table_offset(0);
    for (enum section section = 0; section < SECTION_COUNT; section++) {
        size_t size = size_of(contents, section);
        size_t known = sections[section].sh_size;
        if (size > known)
            memcpy((char *)object + sections[section].sh_offset + known,
                   contents->sections[section].data + (known - contents->starts[section]),
                   size - known);
        object->tables[spare][ELF_FIRST_SECTION_INDEX + section].sh_size = size;
    }
    object->tables[spare][ELF_STRTAB_INDEX].sh_size = size_of(contents, SECTION_STRINGS);
    __atomic_store_n(&object->header.e_shoff, table_offset(spare), __ATOMIC_RELEASE);
    atomic_signal_fence(memory_order_seq_cst);
    return true;
}

struct error *object_replace(struct object **object, const struct contents *contents,
                             struct bytes *elf)
{
    size_t size = object_size(contents, false);
    memory_free(*object);
    *object = memory_allocate(size);
    if (!*object)
        return &error_no_memory;
    object_init(*object, contents, false);
    object_extend(*object, contents);
    *elf = (struct bytes){(const uint8_t *)*object, size};
    return NULL;
}

struct contents object_contents(const struct object *object)
{
    const Elf64_Shdr *text = &object->tables[0][ELF_TEXT_INDEX];
    const Elf64_Shdr *sections = object_sections(object);
    struct contents contents = {.text_start = text->sh_addr};
    for (enum section section = 0; section < SECTION_COUNT; section++)
        contents.sections[section] = (struct bytes){
            (const uint8_t *)object + sections[section].sh_offset, sections[section].sh_size};
    return contents;
}

static uint8_t *locate(struct object *object, enum section section, size_t offset)
{
    return (uint8_t *)object + object_sections(object)[section].sh_offset + offset;
}

void object_withdraw(struct object *object, const struct footprint *footprint)
{
    uint8_t *entry = locate(object, SECTION_RECORDS, footprint->entry);
    uint32_t checksum;
    memcpy(&checksum, entry, sizeof(checksum));
    checksum = ~checksum;
    memcpy(entry, &checksum, sizeof(checksum));

    *locate(object, SECTION_INFO, footprint->unit_entry) = WITHDRAWN_UNIT;
    ((Elf64_Sym *)locate(object, SECTION_SYMBOLS, footprint->symbol))->st_shndx = SHN_UNDEF;
    for (size_t offset = footprint->frames_start; offset < footprint->frames_end;) {
        uint8_t *frame = locate(object, SECTION_FRAMES, offset);
        uint32_t length;
        memcpy(&length, frame, sizeof(length));
        memset(frame + FDE_RANGE_OFFSET, 0, sizeof(uint64_t));
        offset += sizeof(length) + length;
    }
}
