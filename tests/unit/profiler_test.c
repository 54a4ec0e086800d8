#include <string.h>

#include "jit/agent/store.h"
#include "jit/coreclr/profiler_class.h"
#include "jit/coreclr/runtime.h"
#include "tests/unit/unit.h"

enum {
    CREATE_INSTANCE = 3,
    INITIALIZE = 3,
};

extern struct store_header *jitlens_store;
hresult DllGetClassObject(const struct guid *class_id, const struct guid *interface, void **result);

static const struct guid unknown_interface = {0};

static hresult query_any(void *self, const struct guid *interface, void **result)
{
    (void)interface;
    *result = self;
    return COM_OK;
}

static hresult report_version_6(void *self, void *instance, void *kind, uint16_t *major)
{
    (void)self, (void)instance, (void)kind;
    *major = 6;
    return COM_OK;
}

TEST(another_profilers_class_is_refused)
{
    void *factory = NULL;
    CU_ASSERT(DllGetClassObject(&unknown_interface, &unknown_interface, &factory) < 0);
}

// Any other call into this runtime would meet an empty slot.
TEST(an_unsupported_runtime_is_left_alone_with_a_note)
{
    void *slots[INFO_GET_RUNTIME_INFORMATION + 1] = {
        [COM_QUERY_INTERFACE] = query_any, [INFO_GET_RUNTIME_INFORMATION] = report_version_6};
    void **runtime = slots;
    void *factory = NULL;
    void *profiler = NULL;
    CU_ASSERT_FATAL(DllGetClassObject(&profiler_class, &unknown_interface, &factory) == COM_OK);
    CU_ASSERT_FATAL(COM_CALL(factory, CREATE_INSTANCE, NULL, &unknown_interface, &profiler) ==
                    COM_OK);
    CU_ASSERT(COM_CALL(profiler, INITIALIZE, &runtime) < 0);
    CU_ASSERT_EQUAL_FATAL(jitlens_store->note_count, 1);
    CU_ASSERT_PTR_NOT_NULL(strstr(jitlens_store->notes[0], "CoreCLR 6.0.0 is not supported"));
}
