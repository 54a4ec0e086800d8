// The JIT hands out its ICorJitCompiler only once it is started, which is too late for the first
// method, and a single-file host exports nothing of it. So we find its table by the one method that
// copies the interface's GUID.
#include "jit/coreclr/jit_interface.h"

#include <dlfcn.h>
#include <link.h>
#include <stddef.h>
#include <string.h>

#include "jit/base/arena.h"
#include "jit/base/memory.h"
#include "jit/coreclr/runtime.h"

_Static_assert(offsetof(struct jit_method_info, signature) == 48, "CORINFO_METHOD_INFO");
_Static_assert(offsetof(struct jit_call_info, kind) == 212, "CORINFO_CALL_INFO");
_Static_assert(offsetof(struct jit_call_info, lookup) == 264, "CORINFO_CALL_INFO");

static const struct jit_interface interfaces[] = {
    {
        // .NET 8
        .guid = "\x05\xb9\xce\x4b\x50\xd5\x5d\x4a\xb1\xeb\x27\x6f\xff\x68\xd1\x83",
        .slots = {2,  4,   6,   7,   8,   10,  11,  13,  14,  28,  29, 92,
                  98, 100, 101, 103, 122, 123, 124, 133, 138, 154, 169},
        .cast_helper = 0x32,
        .throw_helper = 0x3f,
        .bounds_helper = 0x42,
    },
    {
        // .NET 9
        .guid = "\x78\x8a\x21\xd6\x34\x9a\x6f\x4c\x8d\xb5\x07\x7a\x06\x02\x2f\xae",
        .slots = {3,   5,   8,   9,   10,  12,  13,  15,  16,  29,  30, 95,
                  102, 104, 105, 108, 127, 128, 129, 138, 143, 158, 173},
        .cast_helper = 0x31,
        .throw_helper = 0x3e,
        .bounds_helper = 0x41,
    },
    {
        // .NET 10
        .guid = "\x56\xbc\x8c\x7a\x19\x9e\x21\x43\x80\xb9\xa0\xd2\xc5\x78\xc9\x45",
        .slots = {3,   5,   8,   9,   10,  12,  13,  15,  16,  31,  32, 97,
                  104, 106, 107, 110, 129, 130, 131, 139, 144, 160, 175},
        .cast_helper = 0x30,
        .throw_helper = 0x3e,
        .bounds_helper = 0x42,
        .helpers_are_looked_up = true,
        .inlines_late_devirtualized = true,
    },
};

enum {
    VERSION_IDENTIFIER_SLOT = 2, // compileMethod is slot 0
    GUID_LOAD_WITHIN = 24,       // bytes of the method's start
    GUID_LOAD_SIZE = 7,          // movups or movaps xmm0, [rip + N]
};

struct search {
    uintptr_t base;
    const struct jit_interface *interface;
    void **compile_slot;
};

static bool image_holds(const struct dl_phdr_info *image, uintptr_t address, size_t size,
                        unsigned permission)
{
    for (unsigned index = 0; index < image->dlpi_phnum; index++) {
        const Elf64_Phdr *segment = &image->dlpi_phdr[index];
        uintptr_t offset = address - image->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && segment->p_flags & permission &&
            offset < segment->p_filesz && size <= segment->p_filesz - offset)
            return true;
    }
    return false;
}

static const struct jit_interface *interface_named_by(const struct dl_phdr_info *image,
                                                      const uint8_t *function)
{
    if (!image_holds(image, (uintptr_t)function, GUID_LOAD_WITHIN + GUID_LOAD_SIZE, PF_X))
        return NULL;
    for (const uint8_t *code = function; code < function + GUID_LOAD_WITHIN; code++) {
        if (memcmp(code, "\x0f\x10\x05", 3) != 0 && memcmp(code, "\x0f\x28\x05", 3) != 0)
            continue;
        int32_t distance;
        memcpy(&distance, code + GUID_LOAD_SIZE - sizeof(distance), sizeof(distance));
        const uint8_t *guid = code + GUID_LOAD_SIZE + distance;
        if (!image_holds(image, (uintptr_t)guid, sizeof(interfaces->guid), PF_R))
            continue;
        for (size_t index = 0; index < COUNT_OF(interfaces); index++) {
            if (memcmp(guid, interfaces[index].guid, sizeof(interfaces->guid)) == 0)
                return &interfaces[index];
        }
    }
    return NULL;
}

static int search_image(struct dl_phdr_info *image, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    if (image->dlpi_addr != search->base)
        return 0;
    for (unsigned index = 0; index < image->dlpi_phnum; index++) {
        const Elf64_Phdr *segment = &image->dlpi_phdr[index];
        if (segment->p_type != PT_GNU_RELRO)
            continue;
        void **words = (void **)(image->dlpi_addr + segment->p_vaddr);
        size_t count = segment->p_memsz / sizeof(*words);
        for (size_t word = VERSION_IDENTIFIER_SLOT; word < count && !search->interface; word++) {
            search->interface = interface_named_by(image, words[word]);
            search->compile_slot = &words[word - VERSION_IDENTIFIER_SLOT];
        }
    }
    return 1;
}

// The JIT lies beside the runtime's library, or else shares a single-file host with the runtime.
static struct error *load_jit(struct link_map **jit)
{
    Dl_info runtime;
    if (!dladdr1(*(void **)coreclr_runtime.info, &runtime, (void **)jit, RTLD_DL_LINKMAP))
        return error_create("the runtime's library was not found");
    const char *name = strrchr((*jit)->l_name, '/');
    if (!name || strcmp(name, "/libcoreclr.so") != 0)
        return NULL;
    struct arena arena AUTO_ARENA = {0};
    const char *folder = (*jit)->l_name;
    const char *path = arena_format(&arena, "%.*s/libclrjit.so", (int)(name - folder), folder);
    if (!path)
        return &error_no_memory;
    void *library = dlopen(path, RTLD_LAZY);
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, jit) != 0)
        return error_create("%s", dlerror());
    return NULL;
}

struct error *jit_interface_find(const struct jit_interface **interface, void ***compile_slot)
{
    struct link_map *jit;
    TRY(load_jit(&jit));
    struct search search = {.base = jit->l_addr};
    dl_iterate_phdr(search_image, &search);
    if (!search.interface)
        return error_create("this JIT's interface is not that of a release of .NET 8, 9 or 10, so "
                            "the code that it compiles is not recorded");
    *interface = search.interface;
    *compile_slot = search.compile_slot;
    return NULL;
}
