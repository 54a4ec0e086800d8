#include "jit/base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "jit/base/memory.h"

enum {
    FIRST_BLOCK_SIZE = 4096,
    LARGEST_USUAL_BLOCK_SIZE = 256 * 1024,
    FIRST_ARRAY_CAPACITY = 8,
};

struct arena_block {
    struct arena_block *previous;
    size_t size;
    char bytes[];
};

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *previous = block->previous;
        memory_free(block);
        block = previous;
    }
}

void arena_deinit(struct arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (struct arena){0};
}

void arena_reset(struct arena *arena)
{
    struct arena_block *kept = arena->blocks;
    if (!kept || kept->size > LARGEST_USUAL_BLOCK_SIZE) {
        arena_deinit(arena);
        return;
    }
    free_blocks(kept->previous);
    kept->previous = NULL;
    arena->next = kept->bytes;
}

static void *fail(struct arena *arena)
{
    if (arena->escape)
        longjmp(*arena->escape, 1);
    return NULL;
}

void *arena_take_from_new_block(struct arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return fail(arena);
    size = roundup(size, ARENA_ALIGNMENT);
    size_t usual = arena->blocks ? arena->blocks->size * 2 : FIRST_BLOCK_SIZE;
    size_t block_size = MAX(MIN(usual, LARGEST_USUAL_BLOCK_SIZE), size);
    struct arena_block *block = memory_resize(NULL, sizeof(*block) + block_size);
    if (!block)
        return fail(arena);
    block->previous = arena->blocks;
    block->size = block_size;
    arena->blocks = block;
    arena->next = block->bytes + size;
    arena->end = block->bytes + block_size;
    return block->bytes;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = arena_take(arena, 1, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *arena_copy_string(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_take(arena, 1, size);
    if (!text)
        return NULL;
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

struct error *arena_guard(struct arena *arena, struct error *(*work)(void *context), void *context)
{
    jmp_buf escape;
    jmp_buf *outer = arena->escape;
    if (setjmp(escape)) {
        arena->escape = outer;
        return &error_no_memory;
    }
    arena->escape = &escape;
    struct error *error = work(context);
    arena->escape = outer;
    return error;
}

void *arena_grow(struct arena *arena, void *pointer_to_items, uint32_t *capacity, size_t item_size)
{
    if (*capacity > UINT32_MAX / 2)
        return fail(arena);
    uint32_t grown = *capacity ? *capacity * 2 : FIRST_ARRAY_CAPACITY;
    void *items = arena_take(arena, grown, item_size);
    if (!items)
        return NULL;
    void *old_items;
    memcpy(&old_items, pointer_to_items, sizeof(old_items));
    if (*capacity)
        memcpy(items, old_items, *capacity * item_size);
    memcpy(pointer_to_items, &items, sizeof(items));
    *capacity = grown;
    return items;
}
