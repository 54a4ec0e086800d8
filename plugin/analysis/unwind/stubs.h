// Code that is no method and has no usable call-frame information: what a runtime generates to
// reach a method, and the routines of CoreCLR itself that describe their frames wrongly. The
// runtime reports none of these to a profiler, so they are known by their bytes.
#pragma once

#include "jit/record/registers.h"
#include "plugin/target/target.h"

struct machine_frame {
    uint64_t registers[DWARF_REGISTER_COUNT];
    bool is_interrupted; // its pc is the instruction that was about to run, not a return address
};

enum stub_kind {
    STUB_LEAF,
    STUB_SAVING, // pushes all the registers that a callee must keep, as does the next kind
    STUB_HIJACK, // where a method returns once the collector has replaced its return address
    STUB_FAULT,  // the frame that CoreCLR's signal handler forges above a faulting instruction
};

struct stub {
    const char *name;
    enum stub_kind kind;
    int32_t depth; // from rsp to the return address, in bytes
};

// `is_in_library`: a native library or program holds `pc`. Do not ask about code with a record.
bool stub_find(struct target_memory memory, uint64_t pc, bool is_in_library, struct stub *stub);

// Where the true return address of a hijacked frame comes from.
struct hijack_source {
    uint64_t thread_pointer; // fs_base
    // For a thread that has run on: the true address and its slot, as they were.
    const uint64_t *probed;
    // If not NULL, is set to the way to those two words once it is found; see `struct sample_ring`.
    uint32_t *probe_path;
};

// Turns the frame of a stub into that of its caller, or returns false.
bool stub_unwind(struct target_memory memory, struct hijack_source hijack, const struct stub *stub,
                 struct machine_frame *frame);

// Whether a call instruction ends at `address`.
bool is_return_address(struct target_memory memory, uint64_t address);

// Whether `pc` is the C library's return from a signal handler, with a ucontext_t at rsp.
bool stub_returns_from_signal(struct target_memory memory, uint64_t pc);

// The ucontext_t of the fault under a STUB_FAULT frame, which alone has all of its registers. Zero
// if a later signal has overwritten it.
uint64_t stub_find_signal_context(struct target_memory memory, uint64_t stub_stack_pointer,
                                  const struct machine_frame *faulting);
