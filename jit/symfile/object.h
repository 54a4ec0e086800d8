// An ELF object that can grow in place. It has two tables of section headers: an append fills the
// spare one, and one store to `e_shoff` then shows all of it. So it is whole at every instruction.
#pragma once

#include <elf.h>

#include "jit/symfile/symfile.h"

enum {
    ELF_TEXT_INDEX = 1,
    ELF_NAMES_INDEX,
    ELF_STRTAB_INDEX, // a second name for SECTION_STRINGS
    ELF_FIRST_SECTION_INDEX,
    ELF_SECTION_COUNT = ELF_FIRST_SECTION_INDEX + SECTION_COUNT,
    ELF_NAMES_SIZE = 160,
};

struct object {
    Elf64_Ehdr header;
    Elf64_Shdr tables[2][ELF_SECTION_COUNT];
    char names[ELF_NAMES_SIZE];
    uint64_t size;
};

// The bytes that an object of `contents` needs; with `has_room`, its sections can grow by half.
size_t object_size(const struct contents *contents, bool has_room);

// `object` is that many bytes, of which its own fields are zeroed, and starts out empty.
void object_init(struct object *object, const struct contents *contents, bool has_room);

// Adds what `contents` has beyond the object's own. Does nothing, and fails, if it does not fit.
bool object_extend(struct object *object, const struct contents *contents);

// Frees `*object`, and puts there a tight one on the heap, of which `elf` is the bytes.
struct error *object_replace(struct object **object, const struct contents *contents,
                             struct bytes *elf);

// Makes GDB and the decoder pass over one record.
void object_withdraw(struct object *object, const struct footprint *footprint);

struct contents object_contents(const struct object *object);

// The table in force, by the index of `enum section`; NULL if `e_shoff` names neither.
const Elf64_Shdr *object_sections(const struct object *object);
const char *section_name(enum section section);
