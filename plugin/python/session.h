// What a Python `Target` holds: a store, and GDB's way to the memory around it.
#pragma once

#include "plugin/python/binding.h"

// Sets the call's session, target and memory from a `Target`.
struct error *session_enter(struct call *call, PyObject *capsule);

// Sets only its memory, from a `Memory`, for a call that must not touch the store.
struct error *call_use_memory(struct call *call, PyObject *memory);

// Raises an exception that a read held back, such as that of Ctrl-C.
void session_leave(struct call *call);
