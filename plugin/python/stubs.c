#include "plugin/analysis/unwind/stubs.h"
#include "plugin/python/session.h"

BINDING(stub_name)
{
    PyObject *memory;
    unsigned long long pc;
    int is_in_library;
    TRY(call_parse(call, "OKp", &memory, &pc, &is_in_library));
    TRY(call_use_memory(call, memory));
    struct stub stub;
    if (stub_find(call->memory, pc, is_in_library, &stub))
        json_string(&call->result, NULL, stub.name);
    return NULL;
}

// GDB takes a caller's pc for a return address, and looks up the byte before it, unless a signal
// frame lies between. So the faulting frame is reached through the kernel's, which also has all its
// registers. Failing that, a pc that is one byte late at least gives the right line.
static bool reach_fault(struct target_memory memory, uint64_t stub_stack_pointer,
                        struct machine_frame *frame)
{
    uint64_t context = stub_find_signal_context(memory, stub_stack_pointer, frame);
    if (!context) {
        frame->registers[DWARF_RIP]++;
        return true;
    }
    frame->registers[DWARF_RSP] = context;
    return memory.read(memory.context, context - STACK_SLOT_SIZE, &frame->registers[DWARF_RIP],
                       STACK_SLOT_SIZE);
}

BINDING(unwind_stub)
{
    PyObject *memory;
    int is_in_library;
    unsigned long long thread_pointer;
    struct machine_frame frame = {0};
    uint64_t *registers = frame.registers;
    TRY(call_parse(call, "OpK(KKKKKKKK)", &memory, &is_in_library, &thread_pointer,
                   &registers[DWARF_RIP], &registers[DWARF_RSP], &registers[DWARF_RBP],
                   &registers[DWARF_RBX], &registers[DWARF_R12], &registers[DWARF_R13],
                   &registers[DWARF_R14], &registers[DWARF_R15]));
    TRY(call_use_memory(call, memory));
    uint64_t stack_pointer = registers[DWARF_RSP];
    struct stub stub;
    if (!stub_find(call->memory, registers[DWARF_RIP], is_in_library, &stub) ||
        !stub_unwind(call->memory, (struct hijack_source){thread_pointer}, &stub, &frame))
        return NULL;
    uint64_t frame_address = registers[DWARF_RSP];
    if (stub.kind == STUB_FAULT && !reach_fault(call->memory, stack_pointer, &frame))
        return NULL;
    // The forged frame keeps none of the registers after rbp.
    call->object = Py_BuildValue(stub.kind == STUB_FAULT ? "K(KKK)" : "K(KKKKKKKK)", frame_address,
                                 registers[DWARF_RIP], registers[DWARF_RSP], registers[DWARF_RBP],
                                 registers[DWARF_RBX], registers[DWARF_R12], registers[DWARF_R13],
                                 registers[DWARF_R14], registers[DWARF_R15]);
    return NULL;
}
