#include "jit/coreclr/exceptions.h"

#include <string.h>

#include "jit/agent/debugger.h"
#include "jit/coreclr/runtime.h"
#include "jit/coreclr/types.h"

enum {
    WEAK_HANDLE = 1, // COR_PRF_HANDLE_TYPE: it follows the object, and changes no lifetime
    FLIGHT_LIMIT = 8,
};

// An exception from its throw to the end of its catch block. Those blocks may throw others.
struct flight {
    void *handle;
    uintptr_t stack;   // where the runtime reported the throw
    uintptr_t handler; // the method whose catch or finally block it has last entered
    bool is_caught;
};

static __thread struct flight flights[FLIGHT_LIMIT];
static __thread unsigned flight_count;

static void end_flight(unsigned index)
{
    void *handle = flights[index].handle;
    flight_count--;
    memmove(&flights[index], &flights[index + 1], (flight_count - index) * sizeof(*flights));
    const struct flight *current = flight_count ? &flights[flight_count - 1] : &(struct flight){0};
    debugger_set_exception(current->handle, current->is_caught);
    if (handle)
        INFO_CALL(DESTROY_HANDLE, handle);
}

hresult coreclr_exception_thrown(void *profiler, uintptr_t object)
{
    (void)profiler;
    // The runtime catches some exceptions itself, and says nothing. One that is still in flight has
    // its dispatcher further up the stack.
    struct flight flight = {.stack = (uintptr_t)__builtin_frame_address(0)};
    while (flight_count && flights[flight_count - 1].stack <= flight.stack)
        end_flight(flight_count - 1);
    if (flight_count == FLIGHT_LIMIT)
        end_flight(0);
    if (INFO_CALL(CREATE_HANDLE, object, WEAK_HANDLE, &flight.handle) < 0)
        flight.handle = NULL;
    flights[flight_count++] = flight;
    uintptr_t type = 0;
    if (INFO_CALL(GET_CLASS_FROM_OBJECT, object, &type) >= 0)
        coreclr_log_type(type);
    debugger_set_exception(flight.handle, false);
    debugger_announce_throw();
    return COM_OK;
}

// An exception that leaves the handler of another replaces it.
hresult coreclr_exception_unwinds(void *profiler, uintptr_t method)
{
    (void)profiler;
    while (flight_count > 1 && flights[flight_count - 2].handler == method)
        end_flight(flight_count - 2);
    return COM_OK;
}

hresult coreclr_finally_entered(void *profiler, uintptr_t method)
{
    (void)profiler;
    if (flight_count)
        flights[flight_count - 1].handler = method;
    return COM_OK;
}

hresult coreclr_catch_entered(void *profiler, uintptr_t method)
{
    if (flight_count) {
        flights[flight_count - 1].is_caught = true;
        debugger_set_exception(flights[flight_count - 1].handle, true);
    }
    return coreclr_finally_entered(profiler, method);
}

hresult coreclr_catch_left(void *profiler)
{
    (void)profiler;
    if (flight_count)
        end_flight(flight_count - 1);
    return COM_OK;
}
