// What an adapter tells a debugger about its runtime's ways, so that the plugin need not know them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "jit/base/reader.h"

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

// Call once the runtime has installed its handlers. `own_signals` are those that it sends itself or
// ignores. From now on a debugger stops for none of them, and for SIGSEGV and SIGFPE only when they
// come from native code.
void debugger_claim_signals(uint64_t own_signals);

// Names the exception that this thread is dealing with. `reference` is the address of a word that
// the collector keeps pointing at the object, or NULL when there is no exception any more.
void debugger_set_exception(const void *reference, bool is_caught);

// Each is a place where a debugger may stop; set the exception first. Call the first at every
// throw. Call the second, while the stack is intact, if an unhandled exception will not abort.
void debugger_announce_throw(void);
void debugger_announce_unhandled(void);

// Whether a debugger has its breakpoint on the second: without one, spare the work of finding out.
bool debugger_awaits_unhandled(void);

// Names the code that a failed range or overflow check calls, which must never be freed. A debugger
// that stops there sees the registers before the throw overwrites them.
void debugger_announce_check_helper(uint64_t address);

// What breakpoints are waiting for, as in jit/agent/patterns.h. Empty once GDB has detached.
struct bytes debugger_patterns(void);

// Asks about the precompiled code of a method, before it runs. `code_start` is that of a published
// record in which something awaited is inlined, or zero if the code has no record.
bool debugger_refuses_precompiled(uint64_t code_start, const char *name);

// For the agent itself. A match is announced once GDB has the code that is awaited.
bool debugger_stops_at(const void *function);
void debugger_announce_match(uint64_t code_start);

// The store now has its first method, or its first precompiled one: an assembly's file is known.
void debugger_announce_first_code(void);
