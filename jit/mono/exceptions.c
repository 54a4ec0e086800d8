#include "jit/mono/exceptions.h"

#include "jit/agent/debugger.h"

// Mono reports a catch only to a profiler that lets it add code to every method.
static __thread struct {
    MonoObject *announced; // pinned by the frames of Mono's that hold it
    uint32_t last_thrown;  // a weak handle, or zero
    bool has_announced_unhandled;
} thread;

static MonoProfilerHandle watcher;

struct search {
    MonoClass *thrown; // NULL to look for any frame at all
    bool has_frame;
    bool is_caught;
    bool is_caught_by_wrapper;
};

static bool is_named(MonoClass *type, const char *name)
{
    return strcmp(mono_class_get_name(type), name) == 0 &&
           mono_class_get_image(type) == mono_get_corlib();
}

static void announce(MonoObject *exception, void (*stop)(void))
{
    thread.announced = exception;
    debugger_set_exception(&thread.announced, false);
    stop();
    debugger_set_exception(NULL, false);
}

static bool may_catch(const MonoExceptionClause *clause, MonoClass *thrown)
{
    if (clause->flags != MONO_EXCEPTION_CLAUSE_NONE)
        return clause->flags == MONO_EXCEPTION_CLAUSE_FILTER;
    int kind = mono_type_get_type(mono_class_get_type(clause->data.catch_class));
    return kind == MONO_TYPE_VAR || kind == MONO_TYPE_MVAR || kind == MONO_TYPE_GENERICINST ||
           mono_class_is_assignable_from(clause->data.catch_class, thrown);
}

static bool has_handler(MonoMethod *method, int32_t il_offset, MonoClass *thrown)
{
    MonoMethodHeader *header = mono_method_get_header(method);
    if (!header)
        return false;
    bool is_found = false;
    void *cursor = NULL;
    MonoExceptionClause clause;
    while (!is_found && mono_method_header_get_clauses(header, method, &cursor, &clause))
        is_found = (il_offset < 0 || (uint32_t)il_offset - clause.try_offset < clause.try_len) &&
                   may_catch(&clause, thrown);
    mono_metadata_free_mh(header);
    return is_found;
}

// The wrapper at the start of a thread catches everything, only for the runtime to end the process.
static mono_bool visit(MonoMethod *method, int32_t native_offset, int32_t il_offset,
                       mono_bool is_managed, void *context)
{
    (void)native_offset;
    struct search *search = context;
    search->has_frame = true;
    if (!search->thrown)
        return true;
    if (search->is_caught_by_wrapper)
        return search->is_caught = true;
    bool is_wrapper = !is_managed && strncmp(mono_method_get_name(method), "runtime_invoke",
                                             strlen("runtime_invoke")) == 0;
    search->is_caught_by_wrapper = is_wrapper;
    return search->is_caught = !is_wrapper && has_handler(method, il_offset, search->thrown);
}

static bool is_surely_unhandled(MonoObject *exception)
{
    struct search search = {mono_object_get_class(exception)};
    // These end a thread quietly.
    if (is_named(search.thrown, "ThreadAbortException") ||
        is_named(search.thrown, "AppDomainUnloadedException"))
        return false;
    mono_stack_walk(visit, &search);
    return search.has_frame && !search.is_caught;
}

static void remember(MonoObject *exception)
{
    if (thread.last_thrown)
        mono_gchandle_free(thread.last_thrown);
    thread.last_thrown = exception ? mono_gchandle_new_weakref(exception, false) : 0;
}

// An exception that a filter might have caught is known to be unhandled only when the runtime, with
// no managed frame left, is about to print it or to raise its event.
static void on_begin_invoke(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    MonoClass *type = mono_method_get_class(method);
    if (!thread.last_thrown || thread.has_announced_unhandled ||
        !(is_named(type, "UnhandledExceptionEventArgs") ||
          (strcmp(mono_method_get_name(method), "ToString") == 0 &&
           mono_class_is_assignable_from(mono_get_exception_class(), type))))
        return;
    struct search search = {0};
    mono_stack_walk_no_il(visit, &search);
    MonoObject *exception = mono_gchandle_get_target(thread.last_thrown);
    if (exception && !search.has_frame) {
        thread.has_announced_unhandled = true;
        announce(exception, debugger_announce_unhandled);
    }
}

static void on_throw(MonoProfiler *profiler, MonoObject *exception)
{
    (void)profiler;
    announce(exception, debugger_announce_throw);
    if (!debugger_awaits_unhandled())
        return;
    remember(exception);
    // Not before, as it slows every reflective call.
    mono_profiler_set_method_begin_invoke_callback(watcher, on_begin_invoke);
    if (is_surely_unhandled(exception)) {
        thread.has_announced_unhandled = true;
        announce(exception, debugger_announce_unhandled);
    }
}

static void on_thread_stopping(MonoProfiler *profiler, uintptr_t id)
{
    (void)profiler;
    (void)id;
    remember(NULL);
}

void exceptions_watch(MonoProfilerHandle profiler)
{
    watcher = profiler;
    mono_profiler_set_exception_throw_callback(profiler, on_throw);
    mono_profiler_set_thread_stopping_callback(profiler, on_thread_stopping);
}
