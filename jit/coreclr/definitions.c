#include "jit/coreclr/definitions.h"

#include "jit/base/memory.h"
#include "jit/coreclr/runtime.h"

// The runtime's own structures, alike in .NET 8 to 10.
enum {
    METHOD_DESC_CHUNK_INDEX = 2,
    METHOD_DESC_SLOT = 4,
    METHOD_DESC_SLOT_MASK = 0x3ff,
    METHOD_DESC_ALIGNMENT = 8,
    CHUNK_HEADER_SIZE = 24,
    METHOD_TABLE_VIRTUAL_COUNT = 12,
};

static hresult ask_about_class(uintptr_t handle, uint32_t capacity, struct definition *found)
{
    return INFO_CALL(GET_CLASS_ID_INFO_2, handle, &found->module, &found->token, NULL, capacity,
                     &found->argument_count, found->arguments);
}

static hresult ask_about_method(uintptr_t handle, uint32_t capacity, struct definition *found)
{
    return INFO_CALL(GET_FUNCTION_INFO_2, handle, NULL, NULL, &found->module, &found->token,
                     capacity, &found->argument_count, found->arguments);
}

static struct error *find(hresult (*ask)(uintptr_t, uint32_t, struct definition *),
                          uintptr_t handle, struct arena *arena, struct definition *found)
{
    *found = (struct definition){0};
    hresult result = ask(handle, 0, found);
    if (result >= 0 && found->argument_count > 0) {
        found->arguments = ARENA_NEW(arena, uintptr_t, found->argument_count);
        result = found->arguments ? ask(handle, found->argument_count, found) : result;
    }
    bool lacks_memory = result >= 0 && found->argument_count > 0 && !found->arguments;
    if (result < 0 || lacks_memory)
        *found = (struct definition){0};
    return lacks_memory ? &error_no_memory : NULL;
}

struct error *definition_of_class(uintptr_t handle, struct arena *arena, struct definition *found)
{
    return find(ask_about_class, handle, arena, found);
}

struct error *definition_of_method(uintptr_t handle, struct arena *arena, struct definition *found)
{
    TRY(find(ask_about_method, handle, arena, found));
    return found->module ? NULL : error_create("the runtime does not describe a method");
}

uintptr_t class_of_method(uintptr_t handle)
{
    const uint8_t *method = (const uint8_t *)handle;
    size_t distance = (size_t)method[METHOD_DESC_CHUNK_INDEX] * METHOD_DESC_ALIGNMENT;
    return *(const uintptr_t *)(method - distance - CHUNK_HEADER_SIZE);
}

// They follow the virtual methods, in this order.
const char *array_method_name(uintptr_t handle)
{
    static const char *const names[] = {"Get", "Set", "Address"};
    size_t slot = *(const uint16_t *)(handle + METHOD_DESC_SLOT) & METHOD_DESC_SLOT_MASK;
    size_t index = slot - *(const uint16_t *)(class_of_method(handle) + METHOD_TABLE_VIRTUAL_COUNT);
    return index < COUNT_OF(names) ? names[index] : ".ctor";
}
