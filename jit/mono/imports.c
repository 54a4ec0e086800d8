#include "jit/mono/imports.h"

#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct object {
    uintptr_t anchor;
    uintptr_t base;
    const Elf64_Dyn *dynamic;
    uintptr_t protected_start; // the pages that the loader made read-only after relocating them
    uintptr_t protected_end;
};

static int find_object(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct object *found = context;
    struct object object = {found->anchor, info->dlpi_addr};
    uintptr_t page_mask = ~((uintptr_t)getpagesize() - 1);
    bool has_anchor = false;
    for (int index = 0; index < info->dlpi_phnum; index++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[index];
        uintptr_t start = object.base + segment->p_vaddr;
        has_anchor |= segment->p_type == PT_LOAD && object.anchor - start < segment->p_memsz;
        if (segment->p_type == PT_DYNAMIC)
            object.dynamic = (const Elf64_Dyn *)start;
        if (segment->p_type == PT_GNU_RELRO) {
            object.protected_start = start & page_mask;
            object.protected_end = (start + segment->p_memsz) & page_mask;
        }
    }
    if (has_anchor)
        *found = object;
    return has_anchor;
}

static uintptr_t dynamic_value(const struct object *object, int64_t tag)
{
    for (const Elf64_Dyn *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

// glibc has relocated these addresses in place; musl has not.
static const void *dynamic_table(const struct object *object, int64_t tag)
{
    uintptr_t address = dynamic_value(object, tag);
    return (const void *)(address < object->base ? object->base + address : address);
}

static void redirect_table(const struct object *object, int64_t table_tag, int64_t size_tag,
                           const struct redirection *redirections, size_t count)
{
    const Elf64_Sym *symbols = dynamic_table(object, DT_SYMTAB);
    const char *names = dynamic_table(object, DT_STRTAB);
    const Elf64_Rela *relocation = dynamic_table(object, table_tag);
    const Elf64_Rela *end = relocation + dynamic_value(object, size_tag) / sizeof(*relocation);
    for (; relocation < end; relocation++) {
        uint32_t type = ELF64_R_TYPE(relocation->r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT)
            continue;
        const char *name = names + symbols[ELF64_R_SYM(relocation->r_info)].st_name;
        for (size_t index = 0; index < count; index++)
            if (strcmp(name, redirections[index].name) == 0)
                *(void **)(object->base + relocation->r_offset) = redirections[index].replacement;
    }
}

struct error *imports_redirect(const void *anchor, const struct redirection *redirections,
                               size_t count)
{
    struct object object = {(uintptr_t)anchor};
    if (!dl_iterate_phdr(find_object, &object) || !object.dynamic)
        return error_create("Mono is not dynamically linked");
    void *pages = (void *)object.protected_start;
    size_t size = object.protected_end - object.protected_start;
    if (mprotect(pages, size, PROT_READ | PROT_WRITE) != 0)
        return error_create("Mono's table of imports cannot be written: %s", strerror(errno));
    redirect_table(&object, DT_RELA, DT_RELASZ, redirections, count);
    redirect_table(&object, DT_JMPREL, DT_PLTRELSZ, redirections, count);
    mprotect(pages, size, PROT_READ);
    return NULL;
}
