#include "jit/attribution/capstone_memory.h"

#include <capstone/capstone.h>
#include <stdatomic.h>
#include <stddef.h>

#include "jit/base/memory.h"

enum {
    RESERVE_SIZE = 128 * 1024,
};

static max_align_t reserve[RESERVE_SIZE / sizeof(max_align_t)];
static atomic_size_t reserve_used;

static void *allocate(size_t size)
{
    void *block = memory_allocate(size);
    if (block)
        return block;
    size_t count = size / sizeof(max_align_t) + 1;
    size_t first = atomic_fetch_add(&reserve_used, count);
    return first + count <= COUNT_OF(reserve) ? &reserve[first] : NULL;
}

static void *allocate_array(size_t count, size_t size)
{
    return allocate(count * size);
}

static void release(void *block)
{
    if ((uintptr_t)block - (uintptr_t)reserve >= sizeof(reserve))
        memory_free(block);
}

void capstone_reserve_memory(void)
{
    // Only `cs_disasm` resizes, and we decode with `cs_disasm_iter`.
    cs_opt_mem functions = {allocate, allocate_array, memory_resize, release, vsnprintf};
    cs_option(0, CS_OPT_MEM, (size_t)&functions);
}
