#include "jit/base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "jit/base/memory.h"

struct error error_no_memory = {"out of memory"};

struct error *error_create(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    struct error *error = memory_allocate(sizeof(*error) + size);
    if (!error)
        return &error_no_memory;
    char *message = (char *)(error + 1);
    va_start(arguments, format);
    vsnprintf(message, size, format, arguments);
    va_end(arguments);
    error->message = message;
    return error;
}

void error_destroy(struct error *error)
{
    if (error != &error_no_memory)
        memory_free(error);
}
