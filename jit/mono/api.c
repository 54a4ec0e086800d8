#include "jit/mono/api.h"

#include "jit/base/memory.h"

const char *api_find_missing(void)
{
    static const struct {
        const char *name;
        const void *address;
    } functions[] = {
#define MONO_FUNCTION(name) {#name, (const void *)name},
#include "jit/mono/api.def"
#undef MONO_FUNCTION
    };
    for (size_t index = 0; index < COUNT_OF(functions); index++)
        if (!functions[index].address)
            return functions[index].name;
    return NULL;
}

struct bytes api_header_code(MonoMethodHeader *header)
{
    uint32_t size = 0;
    const uint8_t *code = mono_method_header_get_code(header, &size, NULL);
    return (struct bytes){code, size};
}
