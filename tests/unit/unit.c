// The main program of every unit test.
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void unit_register(const char *name, void (*test)(void))
{
    static CU_pSuite suite;
    if (!suite && CU_initialize_registry() == CUE_SUCCESS)
        suite = CU_add_suite(program_invocation_short_name, NULL, NULL);
    if (!CU_add_test(suite, name, test))
        abort();
}

void unit_assert_ok(struct error *error, const char *file, unsigned line)
{
    CU_assertImplementation(!error, line, error ? error->message : "", file, "", CU_TRUE);
}

void unit_assert_error(struct error *error, const char *text, const char *file, unsigned line)
{
    CU_assertImplementation(error && strstr(error->message, text), line,
                            error ? error->message : "no error", file, "", CU_FALSE);
    if (error)
        error_destroy(error);
}

int main(void)
{
    if (CU_run_all_tests() != CUE_SUCCESS)
        return EXIT_FAILURE;
    for (CU_pFailureRecord failure = CU_get_failure_list(); failure; failure = failure->pNext)
        printf("%s:%u: %s: %s\n", failure->strFileName, failure->uiLineNumber,
               failure->pTest->pName, failure->strCondition);
    unsigned failed = CU_get_number_of_tests_failed();
    printf("%s: %u passed, %u failed\n", program_invocation_short_name,
           CU_get_number_of_tests_run() - failed, failed);
    CU_cleanup_registry();
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
