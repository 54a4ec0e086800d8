// What calling the runtime's COM interfaces from C takes.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <uchar.h>

#include "jit/base/arena.h"

typedef int32_t hresult; // negative for a failure

enum {
    COM_OK = 0,
    COM_FALSE = 1,
    COM_QUERY_INTERFACE = 0,
    COM_ADD_REFERENCE = 1,
    COM_RELEASE = 2,
};

struct guid {
    uint32_t first;
    uint16_t second;
    uint16_t third;
    uint8_t rest[8];
};

// Calls the method in `slot` of an object's table. Every argument is an integer or a pointer, and
// on x86-64 those travel alike whether or not the callee is variadic; write a null one as NULL.
#define COM_CALL(object, slot, ...)                                                                \
    ((*(hresult(*const **)(void *, ...))(object))[slot]((object), ##__VA_ARGS__))

// A NUL-terminated string as UTF-8, or NULL as `arena_allocate` would.
char *com_string(struct arena *arena, const char16_t *wide);
