// Preloaded, this fails the heap allocations that libjitlens.so makes, and no others:
// FAIL_AT=N fails the Nth, and FAIL_EVERY=N each Nth. At exit it prints how many there were.
#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

static unsigned long allocations;

static unsigned long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : 0;
}

static bool fails(void *caller)
{
    struct dl_find_object object;
    if (_dl_find_object(caller, &object) != 0 ||
        !strstr(object.dlfo_link_map->l_name, "libjitlens.so"))
        return false;
    unsigned long ordinal = __atomic_add_fetch(&allocations, 1, __ATOMIC_RELAXED);
    unsigned long period = setting("FAIL_EVERY");
    return ordinal == setting("FAIL_AT") || (period && ordinal % period == 0);
}

void *malloc(size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    return fails(__builtin_return_address(0)) ? NULL : __libc_realloc(ptr, size);
}

char *strdup(const char *s)
{
    char *copy = fails(__builtin_return_address(0)) ? NULL : __libc_malloc(strlen(s) + 1);
    return copy ? strcpy(copy, s) : NULL;
}

__attribute__((destructor)) static void report(void)
{
    if (allocations)
        fprintf(stderr, "%lu allocations\n", allocations);
}
