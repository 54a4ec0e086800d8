// The profiler API lists neither dynamic methods, IL stubs nor precompiled code, and after an
// attach it does not report when precompiled code is bound. So a rundown lists the code that
// exists, and an EventPipe session stays open for the bindings.
#include "jit/coreclr/late_attach.h"

#include <pthread.h>
#include <unistd.h>

#include "jit/agent/agent.h"
#include "jit/base/map.h"
#include "jit/coreclr/definitions.h"
#include "jit/coreclr/existing_code.h"
#include "jit/coreclr/precompiled.h"
#include "jit/coreclr/runtime.h"
#include "jit/coreclr/types.h"
#include "jit/diagnostics/rundown.h"

#define KEYWORD_COMPILATION_DIAGNOSTIC UINT64_C(0x2000000000)

// From ClrEtwAll.man
enum {
    LEVEL_INFORMATIONAL = 4,
    EVENT_PRECOMPILED_ENTRY_POINT = 159,
};

// Held while a listed handle is in use, so that the runtime cannot free it meanwhile.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool is_catching_up;
static struct map freed; // the handles of methods and modules
static bool lost_track;  // of what was freed, so only what can never be is safe

void coreclr_late_attach_begin(void)
{
    is_catching_up = true;
    agent_set_catching_up(true);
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

// Its payload starts with the handle, and ends with the address, if any, and the runtime's number.
void coreclr_late_attach_event(uint32_t id, struct bytes payload)
{
    struct reader start = reader_at(payload, 0);
    struct reader end = reader_at(payload, payload.size - sizeof(uint64_t) - sizeof(uint16_t));
    if (id == EVENT_PRECOMPILED_ENTRY_POINT && reader_u64(&end))
        coreclr_precompiled_code_found(reader_u64(&start));
}

static void watch_precompiled_code(void)
{
    struct {
        const char16_t *name;
        uint64_t keywords;
        uint32_t level;
        const char16_t *filter;
    } provider = {u"Microsoft-Windows-DotNETRuntime", KEYWORD_COMPILATION_DIAGNOSTIC,
                  LEVEL_INFORMATIONAL, NULL};
    hresult result = INFO_CALL(EVENT_PIPE_START_SESSION, 1, &provider, false, &(uint64_t){0});
    if (result < 0)
        agent_note("precompiled code that first runs from now on is not recorded (0x%08x)", result);
}

// The rundown lists precompiled code module by module.
static void publish_precompiled(const struct rundown_method *event)
{
    static uint64_t last_module;
    if (event->module != last_module && !(event->flags & RUNDOWN_IS_GENERIC)) {
        last_module = event->module;
        coreclr_publish_precompiled_imports(event->module);
    }
    coreclr_precompiled_code_found(event->handle);
}

static void publish(const struct rundown_method *event)
{
    static const enum tier tiers[RUNDOWN_TIER_MASK + 1] = {
        TIER_OPTIMIZED, TIER_UNOPTIMIZED, TIER_OPTIMIZED,    TIER_QUICK,
        TIER_OPTIMIZED, TIER_OSR,         TIER_INSTRUMENTED, TIER_OPTIMIZED_INSTRUMENTED,
    };
    if (!event->handle || event->flags & RUNDOWN_IS_HELPER || map_find(&freed, event->handle) ||
        map_find(&freed, event->module))
        return;
    if (lost_track && event->flags & (RUNDOWN_IS_DYNAMIC | RUNDOWN_IS_GENERIC)) {
        agent_count_loss(error_create("an assembly was unloaded during the attach"));
        return;
    }
    // The runtime cannot list the types that it has loaded. Those with code are the best part.
    if (!(event->flags & RUNDOWN_IS_DYNAMIC))
        coreclr_log_type(class_of_method(event->handle));
    if (event->flags & RUNDOWN_IS_JITTED)
        coreclr_publish_existing_code(
            event->handle, event->start, event->size,
            tiers[event->flags >> RUNDOWN_TIER_SHIFT & RUNDOWN_TIER_MASK]);
    else
        publish_precompiled(event);
}

static void end_catching_up(struct error *error)
{
    if (error)
        agent_note("code compiled before the attach is missing: %s", error->message);
    error_destroy(error);
    pthread_mutex_lock(&lock);
    is_catching_up = false;
    map_deinit(&freed);
    pthread_mutex_unlock(&lock);
    agent_set_catching_up(false);
}

static void *catch_up(void *unused)
{
    AUTO_WRITER struct writer methods = {0};
    struct error *error = rundown_request(getpid(), &methods);
    for (size_t offset = 0; offset < methods.size; offset += sizeof(struct rundown_method)) {
        pthread_mutex_lock(&lock);
        publish((const struct rundown_method *)(methods.data + offset));
        pthread_mutex_unlock(&lock);
    }
    end_catching_up(error);
    return unused;
}

// This runs on the one thread that serves the diagnostics socket, so another asks for the rundown.
void coreclr_late_attach_finish(void)
{
    agent_note("attached late: code compiled before that has no decisions or variables, and its "
               "inlined frames are inferred from IL");
    watch_precompiled_code();
    pthread_t thread;
    if (pthread_create(&thread, NULL, catch_up, NULL) == 0)
        pthread_detach(thread);
    else
        end_catching_up(error_create("no thread could be started"));
}
