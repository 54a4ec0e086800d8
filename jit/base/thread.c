#include "jit/base/thread.h"

#include <signal.h>
#include <string.h>

enum {
    STACK_SIZE = 512 << 10
}; // small, as it is in every core

struct error *thread_start_without_signals(pthread_t *thread, void *(*work)(void *), void *context)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, &attributes, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return failure ? error_create("cannot start a thread: %s", strerror(failure)) : NULL;
}
