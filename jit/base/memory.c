#include "jit/base/memory.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static _Atomic int64_t allocations_until_failure;

static bool must_fail(void)
{
    return atomic_load_explicit(&allocations_until_failure, memory_order_relaxed) > 0 &&
           atomic_fetch_sub(&allocations_until_failure, 1) == 1;
}

void memory_fail_at(uint64_t ordinal)
{
    atomic_store(&allocations_until_failure, (int64_t)ordinal);
}

void *memory_allocate(size_t size)
{
    return must_fail() ? NULL : calloc(1, size ? size : 1);
}

void *memory_resize(void *block, size_t size)
{
    return must_fail() ? NULL : realloc(block, size ? size : 1);
}

char *memory_copy_string(const char *text)
{
    return must_fail() ? NULL : strdup(text);
}

void memory_free(void *block)
{
    free(block);
}

void memory_free_indirect(void *pointer_to_block)
{
    free(*(void **)pointer_to_block);
}
