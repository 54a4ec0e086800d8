// A test registers itself, under a name that states the behaviour:
//     TEST(an_empty_map_finds_nothing) { CU_ASSERT_PTR_NULL(map_find(&(struct map){0}, 1)); }
#pragma once

#include <CUnit/CUnit.h>

#include "jit/base/error.h"

void unit_register(const char *name, void (*test)(void));

#define TEST(name)                                                                                 \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        unit_register(#name, name);                                                                \
    }                                                                                              \
    static void name(void)

// Both take the error. The first ends the test if there is one; the second wants one whose message
// contains `text`.
#define ASSERT_OK(error) unit_assert_ok(error, __FILE__, __LINE__)
#define ASSERT_ERROR(error, text) unit_assert_error(error, text, __FILE__, __LINE__)
void unit_assert_ok(struct error *error, const char *file, unsigned line);
void unit_assert_error(struct error *error, const char *text, const char *file, unsigned line);
