// Memory that is freed all at once. A zeroed `struct arena` is empty and ready.
#pragma once

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "jit/base/error.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    char *end;
    jmp_buf *escape;
};

void arena_deinit(struct arena *arena);
#define AUTO_ARENA __attribute__((cleanup(arena_deinit)))

// Frees everything but keeps a block, for an arena that is filled again and again.
void arena_reset(struct arena *arena);

enum {
    ARENA_ALIGNMENT = 8,
    ARENA_ROOM_SIZE = 2048,
};

// Room on the stack for an arena's first bytes. A guest that borrows from its host's heap for every
// method slows the host's own allocations.
struct arena_room {
    _Alignas(ARENA_ALIGNMENT) char bytes[ARENA_ROOM_SIZE];
};

static inline struct arena arena_in(struct arena_room *room)
{
    return (struct arena){.next = room->bytes, .end = room->bytes + sizeof(room->bytes)};
}

void *arena_take_from_new_block(struct arena *arena, size_t size);

// Like `arena_allocate`, but not zeroed.
static inline void *arena_take(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    char *start = arena->next;
    if (total >= (size_t)(arena->end - start))
        return arena_take_from_new_block(arena, total);
    arena->next += (total + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    return start;
}

// Zeroed and aligned to 8 bytes. Out of memory, these return NULL, except under `arena_guard`.
static inline void *arena_allocate(struct arena *arena, size_t count, size_t size)
{
    void *start = arena_take(arena, count, size);
    return start ? memset(start, 0, count * size) : NULL;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_copy_string(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#define ARENA_NEW(arena, type, count) ((type *)arena_allocate(arena, count, sizeof(type)))

// Runs `work`, and abandons it with `error_no_memory` at the first allocation from `arena` that
// fails. `work` thus checks none of them, and must hold no lock or other memory across one.
struct error *arena_guard(struct arena *arena, struct error *(*work)(void *context), void *context);

// A growing array in an arena: `ARRAY(struct row) rows = {0}; *ARRAY_PUSH(arena, &rows) = row;`.
// A push gives a zeroed item, or NULL as `arena_allocate` would, and may move the earlier ones.
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count;                                                                            \
        uint32_t capacity;                                                                         \
    }
#define ARRAY_PUSH(arena, array)                                                                   \
    ((array)->count < (array)->capacity ||                                                         \
             arena_grow(arena, &(array)->items, &(array)->capacity, sizeof(*(array)->items))       \
         ? (__typeof__((array)->items))memset(&(array)->items[(array)->count++], 0,                \
                                              sizeof(*(array)->items))                             \
         : NULL)
// Gives an empty array its first capacity. Call it under `arena_guard`.
#define ARRAY_RESERVE(arena, array, size)                                                          \
    ((array)->capacity = (size),                                                                   \
     (array)->items = arena_take(arena, (array)->capacity, sizeof(*(array)->items)))
void *arena_grow(struct arena *arena, void *pointer_to_items, uint32_t *capacity, size_t item_size);
