// The profiler API lists neither dynamic methods, IL stubs nor precompiled code, and after an
// attach it does not report when precompiled code is bound. EventPipe does all of that: the rundown
// at the end of one session lists the code that exists, and a second session stays open for the
// bindings.
#include "jit/coreclr/late_attach.h"

#include <pthread.h>

#include "jit/agent/agent.h"
#include "jit/base/map.h"
#include "jit/base/memory.h"
#include "jit/base/writer.h"
#include "jit/coreclr/existing_code.h"
#include "jit/coreclr/precompiled.h"
#include "jit/coreclr/runtime.h"

#define RUNTIME_PROVIDER u"Microsoft-Windows-DotNETRuntime"
#define RUNDOWN_PROVIDER u"Microsoft-Windows-DotNETRuntimeRundown"
#define KEYWORD_COMPILATION_DIAGNOSTIC UINT64_C(0x2000000000)

// From ClrEtwAll.man
enum {
    LEVEL_CRITICAL = 1,
    LEVEL_INFORMATIONAL = 4,
    EVENT_METHOD_RUNDOWN_VERBOSE = 144,
    EVENT_PRECOMPILED_ENTRY_POINT = 159,
    METHOD_IS_DYNAMIC = 0x01,
    METHOD_IS_GENERIC = 0x02,
    METHOD_IS_JITTED = 0x08,
    METHOD_IS_HELPER = 0x10,
    METHOD_TIER_SHIFT = 7,
    METHOD_TIER_MASK = 0x7,
};

// How the event's payload starts.
struct __attribute__((packed)) method_event {
    uint64_t handle;
    uint64_t module;
    uint64_t start;
    uint32_t size;
    uint32_t token;
    uint32_t flags;
};

// The rundown holds the runtime's locks, so its events are only collected.
static __thread struct writer *rundown;

// Held while a listed handle is in use, so that the runtime cannot free it meanwhile.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_catching_up;
static struct map freed; // the handles of methods and modules
static bool lost_track;  // of what was freed, so only what can never be is safe

void coreclr_late_attach_begin(void)
{
    is_catching_up = true;
    agent_drop_repeats(true);
}

static void note_freed(uintptr_t handle, bool is_module)
{
    pthread_mutex_lock(&lock);
    if (is_catching_up)
        lost_track |= !map_insert(&freed, handle) || is_module;
    pthread_mutex_unlock(&lock);
}

void coreclr_late_attach_forget_method(uintptr_t handle)
{
    note_freed(handle, false);
}

// It takes with it generic code and stubs that other modules declare.
void coreclr_late_attach_forget_module(uintptr_t handle)
{
    note_freed(handle, true);
}

static bool is_provider(uintptr_t provider, const char16_t *name, size_t size)
{
    char16_t actual[COUNT_OF(RUNDOWN_PROVIDER)] = {0};
    return INFO_CALL(EVENT_PIPE_GET_PROVIDER_INFO, provider, (uint32_t)COUNT_OF(actual),
                     &(uint32_t){0}, actual) == COM_OK &&
           memcmp(actual, name, size) == 0;
}

void coreclr_late_attach_event(uintptr_t provider, uint32_t id, struct bytes payload)
{
    if (id == EVENT_METHOD_RUNDOWN_VERBOSE && rundown &&
        payload.size >= sizeof(struct method_event)) {
        writer_bytes(rundown, payload.data, sizeof(struct method_event));
    } else if (id == EVENT_PRECOMPILED_ENTRY_POINT &&
               is_provider(provider, RUNTIME_PROVIDER, sizeof(RUNTIME_PROVIDER))) {
        // It starts with the handle, and ends with the address, if any, and the runtime's number.
        struct reader start = reader_at(payload, 0);
        struct reader end = reader_at(payload, payload.size - sizeof(uint64_t) - sizeof(uint16_t));
        if (reader_u64(&end))
            coreclr_precompiled_code_found(reader_u64(&start));
    }
}

static struct error *start_session(uint32_t level, bool ends_with_rundown, uint64_t *session)
{
    struct {
        const char16_t *name;
        uint64_t keywords;
        uint32_t level;
        const char16_t *filter;
    } provider = {RUNTIME_PROVIDER, KEYWORD_COMPILATION_DIAGNOSTIC, level, NULL};
    hresult result = INFO_CALL(EVENT_PIPE_START_SESSION, 1, &provider, ends_with_rundown, session);
    return result < 0 ? error_create("the runtime refused an event session (0x%08x)", result)
                      : NULL;
}

static struct error *list_methods(struct writer *events)
{
    uint64_t session;
    TRY(start_session(LEVEL_INFORMATIONAL, false, &session));
    TRY(start_session(LEVEL_CRITICAL, true, &session));
    rundown = events;
    INFO_CALL(EVENT_PIPE_STOP_SESSION, session);
    rundown = NULL;
    return events->failed ? &error_no_memory : NULL;
}

static void publish(const struct method_event *event)
{
    static const enum tier tiers[METHOD_TIER_MASK + 1] = {
        TIER_OPTIMIZED, TIER_UNOPTIMIZED, TIER_OPTIMIZED,    TIER_QUICK,
        TIER_OPTIMIZED, TIER_OSR,         TIER_INSTRUMENTED, TIER_OPTIMIZED_INSTRUMENTED,
    };
    if (!event->handle || event->flags & METHOD_IS_HELPER || map_find(&freed, event->handle) ||
        map_find(&freed, event->module))
        return;
    if (lost_track && event->flags & (METHOD_IS_DYNAMIC | METHOD_IS_GENERIC))
        agent_count_loss(error_create("an assembly was unloaded during the attach"));
    else if (event->flags & METHOD_IS_JITTED)
        coreclr_publish_existing_code(event->handle, event->start, event->size,
                                      tiers[event->flags >> METHOD_TIER_SHIFT & METHOD_TIER_MASK]);
    else
        coreclr_precompiled_code_found(event->handle);
}

void coreclr_late_attach_finish(void)
{
    agent_note("attached late: code compiled before that has no decisions or variables, and its "
               "inlined frames are inferred from IL");
    AUTO_WRITER struct writer events = {0};
    struct error *error = list_methods(&events);
    if (error)
        agent_count_loss(error);
    for (size_t offset = 0; offset < events.size; offset += sizeof(struct method_event)) {
        pthread_mutex_lock(&lock);
        publish((const struct method_event *)(events.data + offset));
        pthread_mutex_unlock(&lock);
    }
    pthread_mutex_lock(&lock);
    is_catching_up = false;
    map_deinit(&freed);
    pthread_mutex_unlock(&lock);
    agent_drop_repeats(false);
}
