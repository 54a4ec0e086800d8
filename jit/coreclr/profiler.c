// The profiler object that CoreCLR loads: the adapter's way in, and the runtime's callbacks.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "jit/agent/agent.h"
#include "jit/agent/debugger.h"
#include "jit/base/memory.h"
#include "jit/coreclr/compilation.h"
#include "jit/coreclr/exceptions.h"
#include "jit/coreclr/late_attach.h"
#include "jit/coreclr/methods.h"
#include "jit/coreclr/precompiled.h"
#include "jit/coreclr/profiler_class.h"
#include "jit/coreclr/runtime.h"
#include "jit/coreclr/types.h"
#include "jit/values/type_log.h"

#define NO_INTERFACE ((hresult)0x80004002)
#define CLASS_NOT_AVAILABLE ((hresult)0x80040111)
#define CANCEL_ACTIVATION ((hresult)0x80131375) // declines, with no complaint from the runtime

enum {
    OLDEST_VERSION = 8,
    NEWEST_VERSION = 10,
};

// ICorProfilerCallback11, named as in corprof.idl
enum {
    CALLBACK_INITIALIZE = 3,
    CALLBACK_MODULE_UNLOAD_STARTED = 15,
    CALLBACK_CLASS_LOAD_FINISHED = 19,
    CALLBACK_JIT_COMPILATION_FINISHED = 24,
    CALLBACK_JIT_CACHED_FUNCTION_SEARCH_STARTED = 25,
    CALLBACK_JIT_CACHED_FUNCTION_SEARCH_FINISHED = 26,
    CALLBACK_JIT_INLINING = 28,
    CALLBACK_EXCEPTION_THROWN = 54,
    CALLBACK_EXCEPTION_UNWIND_FUNCTION_ENTER = 62,
    CALLBACK_EXCEPTION_UNWIND_FINALLY_ENTER = 64,
    CALLBACK_EXCEPTION_CATCHER_ENTER = 66,
    CALLBACK_EXCEPTION_CATCHER_LEAVE = 67,
    CALLBACK_INITIALIZE_FOR_ATTACH = 80,
    CALLBACK_PROFILER_ATTACH_COMPLETE = 81,
    CALLBACK_REJIT_COMPILATION_FINISHED = 85,
    CALLBACK_DYNAMIC_METHOD_JIT_COMPILATION_FINISHED = 93,
    CALLBACK_DYNAMIC_METHOD_UNLOADED = 94,
    CALLBACK_EVENT_PIPE_EVENT_DELIVERED = 95,
    CALLBACK_LOAD_AS_NOTIFICATION_ONLY = 97,
    CALLBACK_COUNT,
};

// COR_PRF_MONITOR and COR_PRF_HIGH_MONITOR
enum {
    MONITOR_CLASS_LOADS = 0x2,
    MONITOR_MODULE_LOADS = 0x4,
    MONITOR_JIT_COMPILATION = 0x20,
    MONITOR_EXCEPTIONS = 0x40,
    MONITOR_CACHE_SEARCHES = 0x20000,
    DISABLE_INLINING = 0x200000,
    DISABLE_OPTIMIZATIONS = 0x400000,
    HIGH_MONITOR_DYNAMIC_FUNCTION_UNLOADS = 0x4,
    HIGH_MONITOR_EVENT_PIPE = 0x80,
};

static const struct guid info_3_interface = {
    0xb555ed4f, 0x452a, 0x4e54, {0x8b, 0x39, 0xb5, 0x36, 0x0b, 0xad, 0x32, 0xa0}};
static const struct guid info_12_interface = {
    0x27b24ccd, 0x1cb1, 0x47c5, {0x96, 0xee, 0x98, 0x19, 0x0d, 0xc3, 0x09, 0x59}};

// The first fields of the identifiers of IUnknown and of ICorProfilerCallback 1 to 11.
static const uint32_t callback_interfaces[] = {
    0x00000000, 0x176fbed1, 0x8a8cc829, 0x4fd2ed52, 0x7b63b2e3, 0x8dfba405,
    0xfc13df4b, 0xf76a2dba, 0x5bed9b15, 0x27583ec3, 0xcec5b60e, 0x42350846,
};

struct coreclr_runtime coreclr_runtime;

static hresult ignore(void)
{
    return COM_OK;
}

static uint32_t count_references(void)
{
    return 1; // both objects are static
}

static hresult query_profiler(void *self, const struct guid *interface, void **result)
{
    *result = NULL;
    for (size_t index = 0; index < COUNT_OF(callback_interfaces); index++)
        if (interface->first == callback_interfaces[index])
            *result = self;
    return *result ? COM_OK : NO_INTERFACE;
}

// Creates the store, if only to say there why it stays empty.
static bool start(void *unknown)
{
    void *info = NULL;
    uint16_t major = 0;
    uint16_t minor = 0;
    uint16_t build = 0;
    if (COM_CALL(unknown, COM_QUERY_INTERFACE, &info_3_interface, &info) >= 0)
        COM_CALL(info, INFO_GET_RUNTIME_INFORMATION, NULL, NULL, &major, &minor, &build, NULL, 0,
                 NULL, NULL);
    char version[sizeof("65535.65535.65535")];
    snprintf(version, sizeof(version), "%u.%u.%u", major, minor, build);
    agent_start("CoreCLR", version);

    debugger_claim_signals(SIGNAL_BIT(SIGRTMIN) | SIGNAL_BIT(SIGPIPE));

    coreclr_runtime.version = major;
    if (major >= OLDEST_VERSION && major <= NEWEST_VERSION &&
        COM_CALL(unknown, COM_QUERY_INTERFACE, &info_12_interface, &coreclr_runtime.info) >= 0)
        return true;
    agent_note("CoreCLR %s is not supported (only .NET %d to %d are), so nothing is recorded",
               version, OLDEST_VERSION, NEWEST_VERSION);
    return false;
}

static hresult subscribe(void *unknown, uint32_t events, uint32_t high_events)
{
    // A second request would come from the library being named both as the profiler and beside it.
    if (coreclr_runtime.info || !start(unknown))
        return CANCEL_ACTIVATION;
    type_log_start(&coreclr_object_layout);
    events |=
        MONITOR_CLASS_LOADS | MONITOR_MODULE_LOADS | MONITOR_JIT_COMPILATION | MONITOR_EXCEPTIONS;
    hresult result =
        INFO_CALL(SET_EVENT_MASK_2, events, high_events | HIGH_MONITOR_DYNAMIC_FUNCTION_UNLOADS);
    if (result < 0) {
        agent_note("the runtime refused its events (0x%08x), so nothing is recorded", result);
        return CANCEL_ACTIVATION;
    }
    struct error *error = coreclr_watch_jit();
    if (error)
        agent_note("%s", error->message);
    error_destroy(error);
    return COM_OK;
}

static hresult initialize(void *self, void *unknown)
{
    (void)self;
    uint32_t events = MONITOR_CACHE_SEARCHES;
    const char *mode = getenv("JITLENS_MODE");
    // JITMinOpts alone keeps every frame. Code for a debugger also keeps each statement and
    // variable apart, and is a fifth slower.
    if (mode && strcmp(mode, "unoptimized") == 0) {
        coreclr_runtime.needs_frames_only = getenv("JITLENS_FRAMES_ONLY");
        events |=
            DISABLE_INLINING | (coreclr_runtime.needs_frames_only ? 0 : DISABLE_OPTIMIZATIONS);
    }
    return subscribe(unknown, events, 0);
}

static hresult initialize_for_attach(void *self, void *unknown)
{
    (void)self;
    hresult result = subscribe(unknown, 0, HIGH_MONITOR_EVENT_PIPE);
    if (result == COM_OK)
        coreclr_late_attach_begin();
    return result;
}

static hresult attach_complete(void)
{
    coreclr_late_attach_finish();
    return COM_OK;
}

static hresult event_delivered(void *self, uintptr_t provider, uint32_t id, uint32_t version,
                               uint32_t metadata_size, const void *metadata, uint32_t size,
                               const uint8_t *payload)
{
    (void)self, (void)provider, (void)version, (void)metadata_size, (void)metadata;
    coreclr_late_attach_event(id, (struct bytes){payload, size});
    return COM_OK;
}

// A process has one main profiler. When that is the user's own, we stand beside it.
static hresult load_as_notification_only(void *self, int32_t *notification_only)
{
    (void)self;
    const char *main_profiler = getenv("CORECLR_PROFILER");
    *notification_only = !main_profiler || !strcasestr(main_profiler, PROFILER_CLASS_TEXT);
    return COM_OK;
}

static hresult allow_inlining(void *self, uintptr_t caller, uintptr_t callee, int32_t *is_allowed)
{
    (void)self, (void)caller, (void)callee;
    *is_allowed = true;
    return COM_OK;
}

static hresult compilation_finished(void *self, uintptr_t method)
{
    (void)self;
    coreclr_compilation_finished(method);
    return COM_OK;
}

static hresult allow_precompiled_code(void *self, uintptr_t method, int32_t *is_allowed)
{
    (void)self;
    *is_allowed = coreclr_precompiled_code_suits_debugger(method);
    return COM_OK;
}

static hresult precompiled_search_finished(void *self, uintptr_t method, int32_t is_missing)
{
    (void)self;
    if (!is_missing)
        coreclr_precompiled_code_found(method);
    return COM_OK;
}

static hresult dynamic_method_unloaded(void *self, uintptr_t method)
{
    (void)self;
    coreclr_late_attach_forget_method(method);
    coreclr_forget_method(method);
    return COM_OK;
}

static hresult class_load_finished(void *self, uintptr_t handle, hresult status)
{
    (void)self;
    if (status >= 0)
        coreclr_class_loaded(handle);
    return COM_OK;
}

static hresult module_unload_started(void *self, uintptr_t module)
{
    (void)self;
    coreclr_late_attach_forget_module(module);
    coreclr_forget_module(module);
    return COM_OK;
}

// A callback declares only the leading arguments that it uses. Empty slots become `ignore`.
static void *callbacks[CALLBACK_COUNT] = {
    [COM_QUERY_INTERFACE] = query_profiler,
    [COM_ADD_REFERENCE] = count_references,
    [COM_RELEASE] = count_references,
    [CALLBACK_INITIALIZE] = initialize,
    [CALLBACK_MODULE_UNLOAD_STARTED] = module_unload_started,
    [CALLBACK_CLASS_LOAD_FINISHED] = class_load_finished,
    [CALLBACK_JIT_COMPILATION_FINISHED] = compilation_finished,
    [CALLBACK_JIT_CACHED_FUNCTION_SEARCH_STARTED] = allow_precompiled_code,
    [CALLBACK_JIT_CACHED_FUNCTION_SEARCH_FINISHED] = precompiled_search_finished,
    [CALLBACK_JIT_INLINING] = allow_inlining,
    [CALLBACK_EXCEPTION_THROWN] = coreclr_exception_thrown,
    [CALLBACK_EXCEPTION_UNWIND_FUNCTION_ENTER] = coreclr_exception_unwinds,
    [CALLBACK_EXCEPTION_UNWIND_FINALLY_ENTER] = coreclr_finally_entered,
    [CALLBACK_EXCEPTION_CATCHER_ENTER] = coreclr_catch_entered,
    [CALLBACK_EXCEPTION_CATCHER_LEAVE] = coreclr_catch_left,
    [CALLBACK_INITIALIZE_FOR_ATTACH] = initialize_for_attach,
    [CALLBACK_PROFILER_ATTACH_COMPLETE] = attach_complete,
    [CALLBACK_REJIT_COMPILATION_FINISHED] = compilation_finished,
    [CALLBACK_DYNAMIC_METHOD_JIT_COMPILATION_FINISHED] = compilation_finished,
    [CALLBACK_DYNAMIC_METHOD_UNLOADED] = dynamic_method_unloaded,
    [CALLBACK_EVENT_PIPE_EVENT_DELIVERED] = event_delivered,
    [CALLBACK_LOAD_AS_NOTIFICATION_ONLY] = load_as_notification_only,
};

static hresult create_profiler(void *self, void *outer, const struct guid *interface, void **result)
{
    (void)self, (void)outer;
    static void *const *profiler = callbacks;
    for (size_t slot = 0; slot < CALLBACK_COUNT; slot++)
        if (!callbacks[slot])
            callbacks[slot] = ignore;
    return query_profiler((void *)&profiler, interface, result);
}

static hresult query_factory(void *self, const struct guid *interface, void **result)
{
    (void)interface;
    *result = self;
    return COM_OK;
}

__attribute__((visibility("default"))) hresult
DllGetClassObject(const struct guid *class_id, const struct guid *interface, void **result);

hresult DllGetClassObject(const struct guid *class_id, const struct guid *interface, void **result)
{
    // IClassFactory
    static void *const slots[] = {query_factory, count_references, count_references,
                                  create_profiler, ignore};
    static void *const *factory = slots;
    if (memcmp(class_id, &profiler_class, sizeof(profiler_class)) != 0)
        return CLASS_NOT_AVAILABLE;
    return query_factory((void *)&factory, interface, result);
}
