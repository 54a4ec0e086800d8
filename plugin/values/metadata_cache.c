#include "plugin/values/metadata_cache.h"

#include <xxhash.h>

#include "jit/base/file.h"
#include "jit/base/memory.h"
#include "jit/metadata/pe.h"

enum {
    METADATA_SIZE_LIMIT = 512 * 1024 * 1024,
};

struct cached_assembly {
    struct metadata metadata;
    bool is_readable;
    struct bytes file;
    void *copy;
};

void metadata_cache_deinit(struct metadata_cache *cache)
{
    for (size_t slot = 0; slot < cache->assemblies.capacity; slot++) {
        struct cached_assembly *assembly = cache->assemblies.entries[slot].pointer;
        if (!assembly)
            continue;
        file_unmap(&assembly->file);
        memory_free(assembly->copy);
        memory_free(assembly);
    }
    map_deinit(&cache->assemblies);
}

static struct error *open_build(struct metadata *metadata, struct bytes bytes, const uint8_t *mvid)
{
    TRY(metadata_open(metadata, bytes));
    struct bytes found = metadata_guid(metadata, MODULE_MVID, token_make(TABLE_MODULE, 1));
    bool is_other = mvid && (found.size != GUID_SIZE || memcmp(found.data, mvid, GUID_SIZE) != 0);
    return is_other ? error_create("it is another build") : NULL;
}

static struct error *read_file(struct cached_assembly *assembly, const struct type_module *module)
{
    struct pe_image image;
    TRY(file_map(module->path, &assembly->file));
    TRY(pe_open(&image, assembly->file, PE_FLAT));
    return open_build(&assembly->metadata, image.metadata, module->mvid);
}

static struct error *read_memory(struct cached_assembly *assembly, struct target_memory memory,
                                 const struct type_module *module)
{
    size_t size = module->metadata_size;
    assembly->copy = size && size <= METADATA_SIZE_LIMIT ? memory_allocate(size) : NULL;
    if (!assembly->copy ||
        !memory.read(memory.context, module->metadata_address, assembly->copy, size))
        return error_create("it is not in memory");
    return open_build(&assembly->metadata, (struct bytes){assembly->copy, size}, module->mvid);
}

const struct metadata *metadata_cache_find(struct metadata_cache *cache,
                                           const struct type_module *module)
{
    uint64_t key = XXH3_64bits_withSeed(module->path, strlen(module->path), module->id) | 1;
    struct map_entry *entry = map_insert(&cache->assemblies, key);
    if (!entry)
        return NULL;
    struct cached_assembly *assembly = entry->pointer;
    if (!assembly && (assembly = entry->pointer = memory_allocate(sizeof(*assembly)))) {
        struct error *error = read_file(assembly, module);
        if (error) {
            error_destroy(error);
            error = read_memory(assembly, cache->memory, module);
        }
        assembly->is_readable = !error;
        error_destroy(error);
    }
    return assembly && assembly->is_readable ? &assembly->metadata : NULL;
}
