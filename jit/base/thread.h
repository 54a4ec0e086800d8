#pragma once

#include <pthread.h>

#include "jit/base/error.h"

// For a guest in another's process, whose signals must never land on the new thread.
struct error *thread_start_without_signals(pthread_t *thread, void *(*work)(void *), void *context);
