// Somebody else's profiler, which says when the runtime first tells it of a compilation.
#include <stdint.h>
#include <stdio.h>

enum {
    QUERY_INTERFACE = 0,
    CREATE_INSTANCE = 3,
    INITIALIZE = 3,
    SET_EVENT_MASK = 16,
    JIT_COMPILATION_FINISHED = 24,
    SLOT_COUNT = 100,
    MONITOR_JIT_COMPILATION = 0x20,
};

static const uint32_t callback_2_interface = 0x8a8cc829;
static const uint32_t info_interface[] = {0x28b5557d, 0x48b43f3f, 0x9e5fb290, 0x486c2fea};

static void *profiler_slots[SLOT_COUNT];
static void *factory_slots[SLOT_COUNT];
static void **profiler = profiler_slots;
static void **factory = factory_slots;

static int succeed(void)
{
    return 0;
}

static int query(void *self, const uint32_t *interface, void **result)
{
    *result = *interface == callback_2_interface ? self : NULL;
    return *result ? 0 : -1;
}

static int initialize(void *self, int (***unknown)(void *, ...))
{
    (void)self;
    int (***info)(void *, ...) = NULL;
    (*unknown)[QUERY_INTERFACE](unknown, info_interface, &info);
    return (*info)[SET_EVENT_MASK](info, MONITOR_JIT_COMPILATION);
}

static int compilation_finished(void)
{
    static int count;
    if (count++ == 0)
        fputs("the other profiler saw a compilation\n", stderr);
    return 0;
}

static int create(void *self, void *outer, const uint32_t *interface, void **result)
{
    (void)self, (void)outer;
    return query(&profiler, interface, result);
}

int DllGetClassObject(const void *class_id, const void *interface, void **result);

int DllGetClassObject(const void *class_id, const void *interface, void **result)
{
    (void)class_id, (void)interface;
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        profiler_slots[slot] = factory_slots[slot] = succeed;
    factory_slots[CREATE_INSTANCE] = create;
    profiler_slots[QUERY_INTERFACE] = query;
    profiler_slots[INITIALIZE] = initialize;
    profiler_slots[JIT_COMPILATION_FINISHED] = compilation_finished;
    *result = &factory;
    return 0;
}
