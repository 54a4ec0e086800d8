// Mono turns a fault in managed code into a call of its exception handling, on a frame that it
// forges below the faulting one, and that no debugger can unwind. This puts a true frame between.
#pragma once

// Call once Mono has installed its handlers for SIGSEGV and SIGFPE.
void faults_wrap_handlers(void);
