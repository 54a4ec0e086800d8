// Someone else's profiler: a COM object that answers to every interface, and says that it started.
#include <stdio.h>

enum {
    QUERY_INTERFACE = 0,
    CREATE_INSTANCE = 3,
    INITIALIZE = 3,
    SLOT_COUNT = 128
};

static void *factory_slots[SLOT_COUNT];
static void *profiler_slots[SLOT_COUNT];
static void *factory = factory_slots;
static void *profiler = profiler_slots;

static int succeed(void)
{
    return 0;
}

static int query_interface(void *self, const void *interface, void **result)
{
    (void)interface;
    *result = self;
    return 0;
}

static int create_instance(void *self, void *outer, const void *interface, void **result)
{
    (void)self, (void)outer;
    return query_interface(&profiler, interface, result);
}

static int initialize(void)
{
    fputs("the other profiler started\n", stderr);
    return 0;
}

int DllGetClassObject(const void *class, const void *interface, void **result);
int DllGetClassObject(const void *class, const void *interface, void **result)
{
    (void)class;
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        factory_slots[slot] = profiler_slots[slot] = succeed;
    factory_slots[QUERY_INTERFACE] = profiler_slots[QUERY_INTERFACE] = query_interface;
    factory_slots[CREATE_INSTANCE] = create_instance;
    profiler_slots[INITIALIZE] = initialize;
    return query_interface(&factory, interface, result);
}
