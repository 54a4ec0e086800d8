#include "jit/agent/debugger.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "jit/agent/store.h"
#include "jit/base/memory.h"

extern struct store_header *jitlens_store;

#define BREAKPOINT_INSTRUCTION 0xcc

// The plugin puts breakpoints on these, which it finds by their names.
#define STOPPING_PLACE(name)                                                                       \
    void name(void);                                                                               \
    __attribute__((noipa, used)) void name(void)                                                   \
    {                                                                                              \
    }
STOPPING_PLACE(jitlens_on_ready)
STOPPING_PLACE(jitlens_on_first_code)
STOPPING_PLACE(jitlens_on_throw)
STOPPING_PLACE(jitlens_on_unhandled)

void jitlens_on_match(uint64_t code_start);
__attribute__((noipa, used)) void jitlens_on_match(uint64_t code_start)
{
    (void)code_start;
}

void jitlens_on_check_helper(uint64_t address);
__attribute__((noipa, used)) void jitlens_on_check_helper(uint64_t address)
{
    (void)address;
}

void jitlens_on_precompiled(uint64_t code_start, const char *name, bool *is_refused);
// NOLINTNEXTLINE(readability-non-const-parameter): the debugger writes there
__attribute__((noipa, used)) void jitlens_on_precompiled(uint64_t code_start, const char *name,
                                                         bool *is_refused)
{
    (void)code_start, (void)name, (void)is_refused;
}

static pthread_key_t thrower_key;
static bool has_thrower_key;

static uint64_t handler_of(int signal)
{
    struct sigaction action = {0};
    sigaction(signal, NULL, &action);
    return action.sa_flags & SA_SIGINFO ? (uintptr_t)action.sa_sigaction : 0;
}

void debugger_claim_signals(uint64_t own_signals)
{
    if (!jitlens_store)
        return;
    struct store_runtime *runtime = &jitlens_store->runtime;
    runtime->own_signals = own_signals;
    runtime->segmentation_handler = handler_of(SIGSEGV);
    runtime->arithmetic_handler = handler_of(SIGFPE);
    jitlens_on_ready();
}

// The entry stays in the list, for another thread to take.
static void release_thrower(void *entry)
{
    struct store_thrower *thrower = entry;
    thrower->reference = 0;
    __atomic_store_n(&thrower->thread, 0, __ATOMIC_RELEASE);
}

static void create_thrower_key(void)
{
    has_thrower_key = pthread_key_create(&thrower_key, release_thrower) == 0;
}

static struct store_thrower *claim_thrower(void)
{
    uint64_t *head = &jitlens_store->runtime.first_thrower;
    uint32_t thread = (uint32_t)gettid();
    struct store_thrower *thrower = (void *)__atomic_load_n(head, __ATOMIC_ACQUIRE);
    for (; thrower; thrower = (void *)thrower->next) {
        if (__sync_bool_compare_and_swap(&thrower->thread, 0, thread))
            return thrower;
    }
    thrower = memory_allocate(sizeof(*thrower));
    if (!thrower)
        return NULL;
    thrower->thread = thread;
    do
        thrower->next = __atomic_load_n(head, __ATOMIC_ACQUIRE);
    while (!__sync_bool_compare_and_swap(head, thrower->next, (uintptr_t)thrower));
    return thrower;
}

void debugger_set_exception(const void *reference, bool is_caught)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_thrower_key);
    if (!jitlens_store || !has_thrower_key)
        return;
    struct store_thrower *thrower = pthread_getspecific(thrower_key);
    if (!thrower && (thrower = claim_thrower()) && pthread_setspecific(thrower_key, thrower) != 0) {
        release_thrower(thrower);
        return;
    }
    if (thrower) {
        thrower->reference = (uintptr_t)reference;
        thrower->is_caught = is_caught;
    }
}

void debugger_announce_throw(void)
{
    jitlens_on_throw();
}

void debugger_announce_unhandled(void)
{
    jitlens_on_unhandled();
}

bool debugger_stops_at(const void *function)
{
    return *(const volatile uint8_t *)function == BREAKPOINT_INSTRUCTION;
}

bool debugger_awaits_unhandled(void)
{
    return debugger_stops_at(jitlens_on_unhandled);
}

void debugger_announce_check_helper(uint64_t address)
{
    jitlens_on_check_helper(address);
}

struct bytes debugger_patterns(void)
{
    if (!jitlens_store || !debugger_stops_at(jitlens_on_match))
        return (struct bytes){0};
    const struct store_control *control = &jitlens_store->control;
    uint32_t size = __atomic_load_n(&control->patterns_size, __ATOMIC_ACQUIRE);
    return (struct bytes){(const uint8_t *)control->patterns,
                          size <= sizeof(control->patterns) ? size : 0};
}

bool debugger_refuses_precompiled(uint64_t code_start, const char *name)
{
    bool is_refused = false;
    jitlens_on_precompiled(code_start, name, &is_refused);
    return is_refused;
}

void debugger_announce_match(uint64_t code_start)
{
    jitlens_on_match(code_start);
}

void debugger_announce_first_code(void)
{
    jitlens_on_first_code();
}
