#include "jit/coreclr/modules.h"

#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "jit/base/memory.h"
#include "jit/coreclr/runtime.h"

// COR_PRF_MODULE_FLAGS
enum {
    MODULE_ON_DISK = 0x01,
    MODULE_DYNAMIC = 0x04,
    MODULE_COLLECTIBLE = 0x08,
    MODULE_FLAT_LAYOUT = 0x20,
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map modules;
static uint64_t last_id;

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

// A self-contained application has the framework among its own files, so only names can tell.
static bool is_framework(const struct coreclr_module *module)
{
    static const char *const prefixes[] = {
        "System.",         "Microsoft.CSharp",      "Microsoft.VisualBasic",
        "Microsoft.Win32", "Microsoft.AspNetCore.", "Microsoft.Extensions.",
    };
    if (strstr(module->module.path, "/shared/Microsoft."))
        return true;
    struct bytes key = metadata_blob(&module->assembly.metadata, ASSEMBLY_PUBLIC_KEY,
                                     token_make(TABLE_ASSEMBLY, 1));
    for (size_t index = 0; key.size && index < COUNT_OF(prefixes); index++)
        if (starts_with(module->module.name, prefixes[index]))
            return true;
    return false;
}

// An assembly with no file has the symbols that came with its bytes. If it is bundled into a
// single-file application, they are beside the executable.
static struct error *find_symbols_without_file(struct coreclr_module *module)
{
    struct assembly *assembly = &module->assembly;
    uint32_t size = 0;
    hresult result = INFO_CALL(GET_IN_MEMORY_SYMBOLS_LENGTH, module->handle, &size);
    if (result == UNSUPPORTED_CALL_SEQUENCE)
        return error_create("the symbols of %s cannot be had now", module->module.name);
    if (result == COM_OK && size > 0) {
        void *content = memory_allocate(size);
        if (!content)
            return &error_no_memory;
        INFO_CALL(READ_IN_MEMORY_SYMBOLS, module->handle, 0, content, size, &size);
        return pdb_adopt(&assembly->pdb, &assembly->image, content, size, &module->module.symbols);
    }
    char executable[PATH_MAX] = "";
    char *slash = readlink("/proc/self/exe", executable, sizeof(executable) - 1) > 0
                      ? strrchr(executable, '/')
                      : NULL;
    if (!slash)
        return NULL;
    *slash = '\0';
    const char *beside = arena_format(&module->arena, "%s/%s.dll", executable, module->module.name);
    if (!beside)
        return &error_no_memory;
    return pdb_find(&assembly->pdb, &assembly->image, beside, &module->module.symbols);
}

static struct error *open_image(struct coreclr_module *module, const uint8_t *base, uint32_t flags)
{
    struct error *error = assembly_open(&module->assembly, (struct bytes){base, PE_SIZE_UNKNOWN},
                                        flags & MODULE_FLAT_LAYOUT ? PE_FLAT : PE_MAPPED);
    if (error) {
        // The runtime accepted it, so its own importer can still give the names.
        error_destroy(error);
        return NULL;
    }
    TRY(assembly_describe(&module->assembly, &module->module));
    if (module->module.symbols == SYMBOLS_MISSING && !*module->module.path)
        TRY(find_symbols_without_file(module));
    if (!(flags & MODULE_FLAT_LAYOUT) && module->assembly.image.native_header.size)
        module->module.base = (uintptr_t)base;
    module->module.is_framework = is_framework(module);
    return NULL;
}

static struct error *open_module(struct coreclr_module *module)
{
    const uint8_t *base = NULL;
    char16_t name[PATH_MAX];
    uint32_t length = 0;
    uintptr_t assembly = 0;
    uint32_t flags = 0;
    name[0] = 0;
    hresult result = INFO_CALL(GET_MODULE_INFO_2, module->handle, &base, (uint32_t)COUNT_OF(name),
                               &length, name, &assembly, &flags);
    if (result < 0)
        return error_create("the runtime does not describe a module (0x%08x)", result);
    module->is_collectible = flags & MODULE_COLLECTIBLE;
    module->module.id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    module->module.path =
        (flags & MODULE_ON_DISK) && name[0] == '/' ? com_string(&module->arena, name) : "";
    if (!module->module.path)
        return &error_no_memory;
    if (base && !(flags & MODULE_DYNAMIC))
        TRY(open_image(module, base, flags));
    if (module->module.name)
        return NULL;
    INFO_CALL(GET_ASSEMBLY_INFO, assembly, (uint32_t)COUNT_OF(name), &length, name, NULL, NULL);
    module->module.name = com_string(&module->arena, name);
    return module->module.name ? NULL : &error_no_memory;
}

// The module that `handle` has by now, which may be `offered`; NULL when there is no memory.
static struct coreclr_module *settle(uintptr_t handle, struct coreclr_module *offered)
{
    pthread_mutex_lock(&lock);
    struct map_entry *entry = offered ? map_insert(&modules, handle) : map_find(&modules, handle);
    if (entry && !entry->pointer)
        entry->pointer = offered;
    struct coreclr_module *module = entry ? entry->pointer : NULL;
    pthread_mutex_unlock(&lock);
    return module;
}

struct error *coreclr_module_find(uintptr_t handle, struct coreclr_module **module)
{
    *module = settle(handle, NULL);
    if (*module)
        return NULL;
    // The lock is never held across a call into the runtime, so two threads may both get here.
    struct coreclr_module *opened = memory_allocate(sizeof(*opened));
    if (!opened)
        return &error_no_memory;
    opened->handle = handle;
    struct error *error = open_module(opened);
    if (!error)
        *module = settle(handle, opened);
    if (*module != opened)
        coreclr_module_destroy(opened);
    return error || *module ? error : &error_no_memory;
}

struct coreclr_module *coreclr_module_remove(uintptr_t handle)
{
    pthread_mutex_lock(&lock);
    struct map_entry *entry = map_find(&modules, handle);
    struct coreclr_module *module = entry ? entry->pointer : NULL;
    map_remove(&modules, handle);
    pthread_mutex_unlock(&lock);
    return module;
}

void coreclr_module_destroy(struct coreclr_module *module)
{
    assembly_deinit(&module->assembly);
    for (size_t slot = 0; slot < module->type_names.capacity; slot++)
        memory_free(module->type_names.entries[slot].pointer);
    map_deinit(&module->type_names);
    map_deinit(&module->published);
    map_deinit(&module->inliners);
    map_deinit(&module->instances);
    map_deinit(&module->dependents);
    arena_deinit(&module->arena);
    memory_free(module);
}
