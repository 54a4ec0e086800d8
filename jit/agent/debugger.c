#include "jit/agent/debugger.h"

#include <signal.h>
#include <stddef.h>

#include "jit/agent/store.h"

extern struct store_header *jitlens_store;

// The plugin has a breakpoint here, which it finds by this name.
void jitlens_on_ready(void);
__attribute__((noipa)) void jitlens_on_ready(void)
{
}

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
