#include "plugin/launch/environment.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "jit/coreclr/profiler_class.h"

#define PROFILER_CLASS "{" PROFILER_CLASS_TEXT "}"
#define MONO_PROFILER_OPTION "--profile=jitlens"

const char *const launch_mode_names[LAUNCH_MODE_COUNT] = {"default", "optimized", "unoptimized"};

struct plan {
    struct arena *arena;
    const struct launch_settings *settings;
    launch_variables *variables;
};

struct error *launch_mode_parse(const char *name, enum launch_mode *mode)
{
    for (*mode = 0; *mode < LAUNCH_MODE_COUNT; ++*mode)
        if (strcmp(name, launch_mode_names[*mode]) == 0)
            return NULL;
    return error_create("there is no mode '%s': use default, optimized or unoptimized", name);
}

// The value of a variable; "" when it is not set.
static const char *inherited(const struct plan *plan, const char *name)
{
    size_t length = strlen(name);
    for (char *const *entry = plan->settings->inherited; *entry; entry++)
        if (strncmp(*entry, name, length) == 0 && (*entry)[length] == '=')
            return *entry + length + 1;
    return "";
}

// CoreCLR reads its switches as hexadecimal numbers.
static bool is_on(const char *value)
{
    return strtoul(value, NULL, 16) != 0;
}

static void set(struct plan *plan, const char *name, const char *value)
{
    *ARRAY_PUSH(plan->arena, plan->variables) = (struct launch_variable){name, value};
}

// Adds `item` to a list of the user's, unless an outer jitlens has done so.
static void append(struct plan *plan, const char *name, const char *separator, const char *item)
{
    const char *list = inherited(plan, name);
    if (!strstr(list, item))
        list = arena_format(plan->arena, "%s%s%s", list, *list ? separator : "", item);
    set(plan, name, list);
}

// The variable from which the runtime would read one of its settings.
static const char *knob_variable(const struct plan *plan, const char *knob)
{
    const char *name = arena_format(plan->arena, "DOTNET_%s", knob);
    return *inherited(plan, name) ? name : arena_format(plan->arena, "COMPlus_%s", knob);
}

static struct error *check_profiling_allowed(const struct plan *plan, const char *knob)
{
    const char *name = knob_variable(plan, knob);
    const char *value = inherited(plan, name);
    if (!*value || is_on(value))
        return NULL;
    return error_create("%s=%s keeps .NET from loading jitlens: unset it (to close only the "
                        "diagnostics socket, set DOTNET_EnableDiagnostics_IPC=0)",
                        name, value);
}

// CoreCLR has one main profiler, and a list of others that may only listen.
static struct error *load_beside_main_profiler(struct plan *plan)
{
    const char *library = plan->settings->library;
    if (strpbrk(library, ";="))
        return error_create("another profiler is configured, and .NET cannot load jitlens beside "
                            "it from a path with ';' or '=': %s",
                            library);
    const char *name = "CORECLR_NOTIFICATION_PROFILERS_64";
    if (!*inherited(plan, name))
        name = "CORECLR_NOTIFICATION_PROFILERS";
    const char *others = "";
    if (is_on(inherited(plan, "CORECLR_ENABLE_NOTIFICATION_PROFILERS")))
        others = inherited(plan, name);
    set(plan, "CORECLR_ENABLE_NOTIFICATION_PROFILERS", "1");
    // The runtime drops an entry that no semicolon follows.
    if (!strcasestr(others, PROFILER_CLASS))
        set(plan, name, arena_format(plan->arena, "%s=" PROFILER_CLASS ";%s", library, others));
    return NULL;
}

static struct error *plan_coreclr(struct plan *plan)
{
    const struct launch_settings *settings = plan->settings;
    TRY(check_profiling_allowed(plan, "EnableDiagnostics"));
    TRY(check_profiling_allowed(plan, "EnableDiagnostics_Profiler"));
    const char *profiler = inherited(plan, "CORECLR_PROFILER");
    if (is_on(inherited(plan, "CORECLR_ENABLE_PROFILING")) && *profiler &&
        strcasecmp(profiler, PROFILER_CLASS) != 0) {
        TRY(load_beside_main_profiler(plan));
    } else {
        set(plan, "CORECLR_ENABLE_PROFILING", "1");
        set(plan, "CORECLR_PROFILER", PROFILER_CLASS);
        set(plan, "CORECLR_PROFILER_PATH", settings->library);
        if (*inherited(plan, "CORECLR_PROFILER_PATH_64"))
            set(plan, "CORECLR_PROFILER_PATH_64", settings->library);
    }
    if (!is_on(inherited(plan, knob_variable(plan, "RichDebugInfo"))))
        set(plan, RICH_MAPPINGS_VARIABLE, RICH_MAPPINGS_ONLY_FOR_US);
    if (settings->writable_code)
        set(plan, "DOTNET_EnableWriteXorExecute", "0");
    // Precompiled code is neither: it is optimized, but never across assemblies.
    if (settings->mode != LAUNCH_DEFAULT) {
        set(plan, "DOTNET_TieredCompilation", "0");
        set(plan, "DOTNET_ReadyToRun", "0");
    }
    if (settings->mode == LAUNCH_UNOPTIMIZED)
        set(plan, "DOTNET_JITMinOpts", "1");
    return NULL;
}

// Mono looks on the library path for libmono-profiler-jitlens.so, a link beside the library.
static void plan_mono(struct plan *plan)
{
    static const char *const options[LAUNCH_MODE_COUNT] = {
        [LAUNCH_DEFAULT] = MONO_PROFILER_OPTION,
        [LAUNCH_OPTIMIZED] = MONO_PROFILER_OPTION " -O=-aot",
        [LAUNCH_UNOPTIMIZED] = MONO_PROFILER_OPTION " -O=-aot,-inline,-exception",
    };
    const char *library = plan->settings->library;
    int folder_length = (int)(strrchr(library, '/') - library);
    append(plan, "LD_LIBRARY_PATH", ":", arena_format(plan->arena, "%.*s", folder_length, library));
    append(plan, "MONO_ENV_OPTIONS", " ", options[plan->settings->mode]);
}

static struct error *make_plan(void *context)
{
    struct plan *plan = context;
    set(plan, "JITLENS_MODE", launch_mode_names[plan->settings->mode]);
    if (plan->settings->runtime != LAUNCH_MONO)
        TRY(plan_coreclr(plan));
    if (plan->settings->runtime != LAUNCH_CORECLR)
        plan_mono(plan);
    return NULL;
}

struct error *launch_environment(struct arena *arena, const struct launch_settings *settings,
                                 launch_variables *variables)
{
    *variables = (launch_variables){0};
    return arena_guard(arena, make_plan, &(struct plan){arena, settings, variables});
}
