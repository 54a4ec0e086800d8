// The entry point for `mono --profile=jitlens`.

#include <signal.h>
#include <stdio.h>

#include "jit/agent/agent.h"
#include "jit/agent/debugger.h"
#include "jit/mono/compilation.h"
#include "jit/mono/exceptions.h"
#include "jit/mono/faults.h"
#include "jit/mono/known.h"
#include "jit/mono/publication.h"
#include "jit/mono/types.h"

enum {
    // Mono suspends, resumes and aborts threads with the first free real-time signals.
    REAL_TIME_SIGNAL_COUNT = 4,
};

static void on_runtime_initialized(MonoProfiler *profiler)
{
    (void)profiler;
    faults_wrap_handlers();
    uint64_t own_signals = SIGNAL_BIT(SIGXCPU) | SIGNAL_BIT(SIGPWR) | SIGNAL_BIT(SIGPIPE);
    for (int index = 0; index < REAL_TIME_SIGNAL_COUNT; index++)
        own_signals |= SIGNAL_BIT(SIGRTMIN + index);
    debugger_claim_signals(own_signals);
}

static void on_method_free(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    known_forget_method(method);
}

static void on_image_unloading(MonoProfiler *profiler, MonoImage *image)
{
    (void)profiler;
    known_forget_image(image);
}

static void on_domain_unloaded(MonoProfiler *profiler, MonoDomain *domain)
{
    (void)profiler;
    publication_withdraw_domain(domain);
}

static void start_store(void)
{
    char version[32] = "";
    if (mono_get_runtime_build_info) {
        char *build = mono_get_runtime_build_info();
        sscanf(build, "%31s", version);
        mono_free(build);
    }
    agent_start("Mono", version);
}

void mono_profiler_init_jitlens(const char *description);
__attribute__((visibility("default"))) void mono_profiler_init_jitlens(const char *description)
{
    (void)description;
    static bool has_started;
    if (has_started)
        return;
    has_started = true;
    start_store();
    const char *missing = api_find_missing();
    if (missing) {
        agent_note("this Mono is not supported (it lacks %s), so nothing is recorded", missing);
        return;
    }
    if (mono_jit_aot_compiling())
        return;
    MonoProfilerHandle profiler = mono_profiler_create(NULL);
    mono_profiler_set_runtime_initialized_callback(profiler, on_runtime_initialized);
    mono_profiler_set_method_free_callback(profiler, on_method_free);
    mono_profiler_set_image_unloading_callback(profiler, on_image_unloading);
    mono_profiler_set_domain_unloaded_callback(profiler, on_domain_unloaded);
    types_watch(profiler);
    compilation_watch(profiler);
    exceptions_watch(profiler);
}
