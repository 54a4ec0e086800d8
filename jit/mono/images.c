#include "jit/mono/images.h"

#include <unistd.h>

#include "jit/base/memory.h"

// ECMA-335, II.25.2
enum {
    PE_SIGNATURE_POINTER = 0x3c,
    USUAL_FIRST_SECTION = 0x2000,
};

static bool starts_image(const uint8_t *start, const uint8_t *inside)
{
    struct reader reader =
        reader_at((struct bytes){start, (size_t)(inside - start)}, PE_SIGNATURE_POINTER);
    reader = reader_at(reader.bytes, reader_u32(&reader));
    struct bytes signature = reader_bytes(&reader, sizeof("PE\0"));
    return signature.data && memcmp(signature.data, "PE\0", signature.size) == 0;
}

// Mono tells where the parts of an image are, but not where it starts. The file may have changed
// since, or never have existed, so this looks back from a part for the headers that lead to it.
static void open_in_memory(MonoImage *handle, struct assembly *assembly)
{
    const uint8_t *strings = (const uint8_t *)mono_metadata_string_heap(handle, 0);
    const uint8_t *inside = (const uint8_t *)mono_image_rva_map(handle, USUAL_FIRST_SECTION);
    if (!inside || inside > strings)
        inside = strings;
    for (const uint8_t *start = inside;; start--) {
        if (start[0] != 'M' || start[1] != 'Z' || !starts_image(start, inside))
            continue;
        struct error *error =
            assembly_open(assembly, (struct bytes){start, PE_SIZE_UNKNOWN}, PE_FLAT);
        error_destroy(error);
        if (!error && assembly->metadata.strings.data == strings)
            return;
        // These are the image's own headers if its first section follows them.
        if (pe_bytes_at(&assembly->image, USUAL_FIRST_SECTION).data == inside)
            break;
    }
    *assembly = (struct assembly){0};
}

static bool is_framework(const char *path)
{
    return strstr(path, "/lib/mono/") || strstr(path, "/lib64/mono/");
}

static struct error *describe(struct image *image, MonoImage *handle)
{
    static uint64_t last_id;
    struct module *module = &image->module;
    module->id = __atomic_add_fetch(&last_id, 1, __ATOMIC_RELAXED);
    // An image that came from bytes has a made-up file name.
    const char *path = mono_image_is_dynamic(handle) ? NULL : mono_image_get_filename(handle);
    bool has_file = path && path[0] == '/' && access(path, F_OK) == 0;
    const char *name = mono_image_get_name(handle);
    module->path = has_file ? arena_copy_string(&image->arena, path) : "";
    module->name = arena_copy_string(&image->arena, name ? name : "");
    if (!module->path || !module->name)
        return &error_no_memory;
    module->is_framework = is_framework(module->path) || handle == mono_get_corlib();
    if (!mono_image_is_dynamic(handle))
        open_in_memory(handle, &image->assembly);
    return image->assembly.image.metadata.data ? assembly_describe(&image->assembly, module) : NULL;
}

struct error *image_open(MonoImage *handle, struct image **image)
{
    *image = memory_allocate(sizeof(**image));
    if (!*image)
        return &error_no_memory;
    struct error *error = describe(*image, handle);
    if (error)
        image_destroy(*image);
    return error;
}

void image_destroy(struct image *image)
{
    assembly_deinit(&image->assembly);
    arena_deinit(&image->arena);
    memory_free(image);
}
