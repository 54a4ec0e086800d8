// Mono has no event for inlining. What it does have, a filter that it asks about each candidate,
// and its calls of the allocator, are enough to be present at the right moments:
//
//   calloc(COMPILE_SIZE)            a compilation starts
//   filter(root), filter(callee)    it has its IL; it is about to import a callee
//   free(head of dont_inline)       the importer leaves a callee, or the root
//   malloc, with code_size set      the prologue comes next
//   calloc, with native_code set    the IR is final, and comes next
//   jit_code_buffer                 the code is in place
//   free(the compilation)           it is over, whatever became of it
#include "jit/mono/compilation.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "jit/agent/agent.h"
#include "jit/base/memory.h"
#include "jit/mono/class_cache.h"
#include "jit/mono/imports.h"
#include "jit/mono/known.h"
#include "jit/mono/line_table.h"
#include "jit/mono/outline.h"
#include "jit/mono/recording.h"
#include "jit/mono/trampolines.h"
#include "jit/mono/variables.h"

enum {
    // At this level the importer prints why it gives up on a callee, and little else.
    VERBOSITY_OF_REASONS = 2,
};

enum stage {
    STAGE_UNWATCHED, // the layout is not proven, or there was no memory
    STAGE_IMPORTING,
    STAGE_OPTIMIZING,
    STAGE_IN_PROLOGUE,
    STAGE_EMITTING,
    STAGE_RECORDED,
};

// They nest, because the JIT runs static constructors.
struct compilation {
    struct compilation *outer;
    struct compile *compile;
    enum stage stage;
    bool has_raised_verbosity;
    struct arena arena;
    struct attempts attempts;
    struct origins origins;
    struct line_table_loan loan;
    struct class_cache classes; // outlives the compilation, as the arena does
};

struct thread {
    struct compilation *innermost;
    MonoMethod *requested; // by the latest `jit_begin`
    MonoMethod *checked_request;
    struct compile *newest;   // the block that may be its MonoCompile
    bool is_free_of_inlinees; // nothing has asked the filter since the root did
    struct {
        MonoMethod *method;
        struct bytes code;
        bool is_free_of_inlinees;
    } unrecorded;
};

static void *starting_thread; // by its thread pointer

static bool is_check_over;
static struct compilation *spare; // with its arena, for the next compilation on any thread

// Every allocation comes here, and a loaded library's thread-local data costs a call. So the thread
// that does most of the compiling has a place of its own.
static struct thread first_thread;

static bool is_first_thread(void)
{
    return __builtin_expect(__builtin_thread_pointer() == starting_thread, true);
}

static struct thread *this_thread(void)
{
    static __thread struct thread other;
    return is_first_thread() ? &first_thread : &other;
}

static enum stage stage_of(const struct thread *thread)
{
    return thread->innermost ? thread->innermost->stage : STAGE_UNWATCHED;
}

// A level that the user has asked for stays as it is.
static void set_verbose(struct compilation *compilation, bool is_verbose)
{
    if (compilation->compile->verbose_level && !compilation->has_raised_verbosity)
        return;
    compilation->compile->verbose_level = is_verbose ? VERBOSITY_OF_REASONS : 0;
    compilation->has_raised_verbosity = is_verbose;
}

static void give_up(struct compilation *compilation, struct error *error)
{
    set_verbose(compilation, false);
    compilation->stage = STAGE_UNWATCHED;
    agent_note("a method has no inline tree: %s", error->message);
    error_destroy(error);
}

static void advance(struct compilation *compilation, struct error *(*step)(void *context))
{
    compilation->stage++;
    struct error *error = arena_guard(&compilation->arena, step, compilation);
    if (error)
        give_up(compilation, error);
}

static struct error *tag(void *context)
{
    struct compilation *compilation = context;
    origins_tag(&compilation->origins, &compilation->arena, compilation->compile,
                &compilation->attempts);
    return NULL;
}

static struct error *resolve(void *context)
{
    struct compilation *compilation = context;
    origins_resolve(&compilation->origins, &compilation->arena, compilation->compile,
                    compilation->loan.is_lent);
    return NULL;
}

static struct error *record(void *context)
{
    struct compilation *compilation = context;
    return recording_publish(&compilation->arena, compilation->compile, &compilation->attempts,
                             &compilation->origins, &compilation->classes);
}

// Of a million calls of the allocator, few are for these three, and the others save no register.
#define SELDOM __attribute__((noinline))

SELDOM static void *watch_malloc(size_t size)
{
    struct compilation *compilation = this_thread()->innermost;
    if (compilation && compilation->stage == STAGE_OPTIMIZING && compilation->compile->code_size) {
        compilation->stage = STAGE_IN_PROLOGUE;
        line_table_lend(&compilation->loan, compilation->compile);
    }
    return malloc(size);
}

static void *on_malloc(size_t size)
{
    return is_first_thread() && stage_of(&first_thread) != STAGE_OPTIMIZING ? malloc(size)
                                                                            : watch_malloc(size);
}

SELDOM static void *watch_calloc(size_t count, size_t size)
{
    struct thread *thread = this_thread();
    if (count * size == COMPILE_SIZE && thread->requested &&
        !(thread->newest && thread->newest->method))
        return thread->newest = calloc(count, size);
    struct compilation *compilation = thread->innermost;
    if (stage_of(thread) == STAGE_IMPORTING) {
        set_verbose(compilation, compilation->compile->inline_depth > 0);
    } else if (stage_of(thread) == STAGE_IN_PROLOGUE && compilation->compile->native_code) {
        line_table_opened(&compilation->loan, compilation->compile);
        advance(compilation, resolve);
    }
    return calloc(count, size);
}

static bool is_verbosity_due(const struct compilation *compilation)
{
    return compilation->has_raised_verbosity != (compilation->compile->inline_depth > 0);
}

static void *on_calloc(size_t count, size_t size)
{
    if (!is_first_thread() || count * size == COMPILE_SIZE)
        return watch_calloc(count, size);
    enum stage stage = stage_of(&first_thread);
    bool matters = stage == STAGE_IMPORTING ? is_verbosity_due(first_thread.innermost)
                                            : stage == STAGE_IN_PROLOGUE;
    return matters ? watch_calloc(count, size) : calloc(count, size);
}

static void leave_method(struct compilation *compilation)
{
    struct compile *compile = compilation->compile;
    attempts_leave(&compilation->attempts, compile);
    set_verbose(compilation, compile->inline_depth > 1);
    // A root that could not be imported has an incomplete graph, and is about to be dropped.
    if (compile->inline_depth == 0 && compilation->attempts.all.items[0].was_read_to_end)
        advance(compilation, tag);
}

static void retire(struct compilation *compilation)
{
    arena_reset(&compilation->arena);
    compilation = __atomic_exchange_n(&spare, compilation, __ATOMIC_ACQ_REL);
    if (!compilation)
        return;
    arena_deinit(&compilation->arena);
    class_cache_deinit(&compilation->classes);
    memory_free(compilation);
}

SELDOM static void watch_free(void *block)
{
    struct thread *thread = this_thread();
    struct compilation *compilation = thread->innermost;
    if (block == thread->newest)
        thread->newest = NULL;
    if (compilation && block == compilation->compile) {
        // If generic sharing failed, Mono starts again with no new event.
        if (compilation->stage == STAGE_IMPORTING)
            thread->requested = compilation->compile->orig_method;
        thread->innermost = compilation->outer;
        retire(compilation);
    } else if (compilation && compilation->stage == STAGE_IMPORTING && block &&
               block == compilation->compile->dont_inline) {
        leave_method(compilation);
    }
    free(block);
}

static void on_free(void *block)
{
    if (!is_first_thread() || block == first_thread.newest) {
        watch_free(block);
        return;
    }
    const struct compilation *compilation = first_thread.innermost;
    if (compilation &&
        (block == compilation->compile || block == compilation->compile->dont_inline))
        watch_free(block);
    else
        free(block);
}

// Whether Mono is printing only because we raised its verbosity.
static bool is_ours_to_print(void)
{
    const struct compilation *compilation = this_thread()->innermost;
    return compilation && compilation->has_raised_verbosity;
}

static int print(const char *format, va_list arguments)
{
    struct compilation *compilation = this_thread()->innermost;
    if (compilation && compilation->stage == STAGE_IMPORTING &&
        strcmp(format, "inline failed: %s\n") == 0) {
        va_list copy;
        va_copy(copy, arguments);
        attempts_explain(&compilation->attempts, compilation->compile, va_arg(copy, const char *));
        va_end(copy);
    }
    return is_ours_to_print() ? 0 : vprintf(format, arguments);
}

static int on_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int result = print(format, arguments);
    va_end(arguments);
    return result;
}

static int on_fortified_printf(int flag, const char *format, ...)
{
    (void)flag;
    va_list arguments;
    va_start(arguments, format);
    int result = print(format, arguments);
    va_end(arguments);
    return result;
}

static int on_puts(const char *text)
{
    return is_ours_to_print() ? 0 : puts(text);
}

static void start_watching(struct compile *compile)
{
    struct thread *thread = this_thread();
    struct compilation *compilation = __atomic_exchange_n(&spare, NULL, __ATOMIC_ACQ_REL);
    if (!compilation && !(compilation = memory_allocate(sizeof(*compilation))))
        return;
    *compilation =
        (struct compilation){thread->innermost, compile, STAGE_IMPORTING,
                             .arena = compilation->arena, .classes = compilation->classes};
    thread->innermost = compilation;
    if (!attempts_init(&compilation->attempts, &compilation->arena, compile))
        give_up(compilation, &error_no_memory);
}

static MonoProfilerCallInstrumentationFlags on_filter(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    struct thread *thread = this_thread();
    struct compilation *compilation = thread->innermost;
    thread->is_free_of_inlinees = thread->requested != NULL;
    if (thread->requested) {
        thread->checked_request = thread->requested;
        thread->requested = NULL;
        if (layout_is_proven() && thread->newest && thread->newest->method == method)
            start_watching(thread->newest);
        return variables_instrumentation();
    }
    if (compilation && compilation->stage == STAGE_IMPORTING &&
        !attempts_offer(&compilation->attempts, &compilation->arena, compilation->compile, method))
        give_up(compilation, &error_no_memory);
    return MONO_PROFILER_CALL_INSTRUMENTATION_NONE;
}

static void use_public_api(struct error *cause)
{
    is_check_over = true;
    agent_note("%s, so only Mono's public API is used: inlined frames are inferred from IL, and "
               "there are no decisions",
               cause->message);
    error_destroy(cause);
}

static void check_layout(MonoMethod *method, struct bytes code)
{
    struct thread *thread = this_thread();
    struct public_account account = {thread->checked_request, method, mono_domain_get(), code,
                                     mono_debug_enabled()};
    struct error *error = layout_check(thread->newest, &account);
    if (error)
        use_public_api(error_create("this Mono failed the self-check (%s)", error->message));
    error_destroy(error);
}

static void record_leftover(void)
{
    struct thread *thread = this_thread();
    MonoMethod *method = thread->unrecorded.method;
    thread->unrecorded.method = NULL;
    if (method)
        outline_compiled(method, thread->unrecorded.code, thread->unrecorded.is_free_of_inlinees);
}

static void on_method_emitted(MonoMethod *method, struct bytes code)
{
    struct thread *thread = this_thread();
    if (!__atomic_exchange_n(&is_check_over, true, __ATOMIC_RELAXED))
        check_layout(method, code);
    struct compilation *compilation = thread->innermost;
    if (compilation && compilation->compile->native_code == code.data) {
        USING_KNOWN;
        if (compilation->stage == STAGE_EMITTING)
            advance(compilation, record);
        if (!line_table_take_back(&compilation->loan, compilation->compile))
            origins_restore(&compilation->origins, compilation->compile);
        if (compilation->stage == STAGE_RECORDED)
            return;
    }
    record_leftover();
    thread->unrecorded.method = method;
    thread->unrecorded.code = code;
    thread->unrecorded.is_free_of_inlinees = thread->is_free_of_inlinees;
}

static void on_code_buffer(MonoProfiler *profiler, const mono_byte *buffer, uint64_t size,
                           MonoProfilerCodeBufferType type, const void *data)
{
    (void)profiler;
    if (type == MONO_PROFILER_CODE_BUFFER_METHOD)
        on_method_emitted((MonoMethod *)data, (struct bytes){buffer, size});
    else
        trampoline_created((struct bytes){buffer, size}, type, data);
}

static void on_begin(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    struct thread *thread = this_thread();
    thread->requested = method;
    thread->newest = NULL;
}

// For precompiled code, this follows `jit_begin` at once.
static void on_done(MonoProfiler *profiler, MonoMethod *method, MonoJitInfo *code)
{
    (void)profiler;
    struct thread *thread = this_thread();
    bool is_precompiled = thread->requested == method;
    thread->requested = NULL;
    thread->is_free_of_inlinees = false;
    if (is_precompiled)
        outline_precompiled(code);
    else
        record_leftover();
}

static void on_failed(MonoProfiler *profiler, MonoMethod *method)
{
    (void)profiler;
    (void)method;
    struct thread *thread = this_thread();
    thread->requested = NULL;
    thread->is_free_of_inlinees = false;
}

static struct error *intercept(void)
{
    static const struct redirection redirections[] = {
        {"calloc", on_calloc},
        {"malloc", on_malloc},
        {"free", on_free},
        {"printf", on_printf},
        {"__printf_chk", on_fortified_printf},
        {"puts", on_puts},
    };
    const char *choice = getenv("JITLENS_MONO_API");
    if (choice && strcmp(choice, "public") == 0)
        return error_create("JITLENS_MONO_API=public is set");
    return imports_redirect(mono_profiler_create, redirections, COUNT_OF(redirections));
}

void compilation_watch(MonoProfilerHandle profiler)
{
    starting_thread = __builtin_thread_pointer();
    struct error *error = intercept();
    if (error)
        use_public_api(error);
    mono_profiler_set_jit_begin_callback(profiler, on_begin);
    mono_profiler_set_jit_done_callback(profiler, on_done);
    mono_profiler_set_jit_failed_callback(profiler, on_failed);
    mono_profiler_set_jit_code_buffer_callback(profiler, on_code_buffer);
    mono_profiler_set_call_instrumentation_filter_callback(profiler, on_filter);
}
