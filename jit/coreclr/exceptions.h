// The profiler's exception callbacks. They keep each thread's current exception in the store.
#pragma once

#include "jit/coreclr/com.h"

hresult coreclr_exception_thrown(void *profiler, uintptr_t object);
hresult coreclr_exception_unwinds(void *profiler, uintptr_t method);
hresult coreclr_finally_entered(void *profiler, uintptr_t method);
hresult coreclr_catch_entered(void *profiler, uintptr_t method);
hresult coreclr_catch_left(void *profiler);
