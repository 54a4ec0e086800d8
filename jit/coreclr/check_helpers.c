#include "jit/coreclr/check_helpers.h"

#include <dlfcn.h>

#include "jit/agent/debugger.h"
#include "jit/base/memory.h"

enum {
    HELPER_COUNT = 3, // for ranges, overflows and divisions
};

void check_helpers_note_call(struct call_target target, uint64_t address)
{
    static uint64_t seen[HELPER_COUNT];
    if (target.helper != HELPER_FAILED_BOUNDS && target.helper != HELPER_FAILED_ARITHMETIC)
        return;
    for (size_t index = 0; index < COUNT_OF(seen); index++) {
        uint64_t known = __sync_val_compare_and_swap(&seen[index], 0, address);
        if (!known && dladdr((void *)address, &(Dl_info){0}))
            debugger_announce_check_helper(address);
        if (!known || known == address)
            return;
    }
}

void check_helpers_note_code(const struct record *record)
{
    const struct method *method = record->nodes[0].method;
    if (method_only_reports_failure(method) ||
        ((strcmp(method->name, "ThrowIndexOutOfRangeException") == 0 ||
          strcmp(method->name, "ThrowOverflowException") == 0) &&
         strcmp(method->type, "Internal.Runtime.CompilerHelpers.ThrowHelpers") == 0))
        debugger_announce_check_helper(record->code_start);
}
