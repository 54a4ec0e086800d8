// What an adapter tells a debugger about its runtime's ways, so that the plugin need not know them.
#pragma once

#include <stdint.h>

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

// Call once the runtime has installed its handlers. `own_signals` are those that it sends itself or
// ignores. From now on a debugger stops for none of them, and for SIGSEGV and SIGFPE only when they
// come from native code.
void debugger_claim_signals(uint64_t own_signals);
