// The one door to the heap, so that tests can make any allocation fail.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Each returns NULL when there is no memory. `memory_allocate` zeroes what it returns.
void *memory_allocate(size_t size);
void *memory_resize(void *block, size_t size);
char *memory_copy_string(const char *text);
void memory_free(void *block);

// Makes the `ordinal`th allocation from now fail, counting from 1. Zero cancels.
void memory_fail_at(uint64_t ordinal);

void memory_free_indirect(void *pointer_to_block);
#define AUTO_FREE __attribute__((cleanup(memory_free_indirect)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
