#include "jit/mono/faults.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "jit/base/memory.h"
#include "jit/record/registers.h"

enum {
    // A fault this near to rsp is a stack overflow, which has no room for another frame.
    OVERFLOW_DISTANCE = 64 * 1024,
};

static __thread struct fault {
    greg_t registers[DWARF_REGISTER_COUNT];
    greg_t handling; // where Mono meant to go on
} fault;

static struct sigaction segmentation_action;
static struct sigaction arithmetic_action;

// Entered in place of Mono's routine, which never returns, with r11 pointing to `fault`. It copies
// the registers to the stack, and describes itself as the signal frame that they belong to.
void jitlens_fault_frame(void);
__asm__(".pushsection .text\n"
        ".type jitlens_fault_frame, @function\n"
        ".hidden jitlens_fault_frame\n"
        ".globl jitlens_fault_frame\n"
        "jitlens_fault_frame:\n"
        ".cfi_startproc\n"
        ".cfi_signal_frame\n"
        ".cfi_undefined 16\n"
        ".irp number, 16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0\n"
        "    pushq 8*\\number(%r11)\n"
        ".endr\n"
        // DW_CFA_def_cfa_expression: the interrupted rsp, which is *(rsp + 56).
        ".cfi_escape 0x0f, 3, 0x77, 56, 0x06\n"
        // DW_CFA_expression: each register is at rsp + 8 * its number, a two-byte SLEB128.
        ".irp number, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16\n"
        "    .cfi_escape 0x10, \\number, 3, 0x77, (8*\\number & 0x7f) | 0x80, 8*\\number >> 7\n"
        ".endr\n"
        "    call *8*17(%r11)\n"
        "    ud2\n"
        ".cfi_endproc\n"
        ".size jitlens_fault_frame, . - jitlens_fault_frame\n"
        ".popsection\n");

static void on_fault(int number, siginfo_t *information, void *context)
{
    static const int order[DWARF_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
    };
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    struct fault seen;
    for (size_t index = 0; index < COUNT_OF(order); index++)
        seen.registers[index] = registers[order[index]];
    uintptr_t lowest_stack = (uintptr_t)registers[REG_RSP] - OVERFLOW_DISTANCE;
    bool is_overflow = (uintptr_t)information->si_addr - lowest_stack < 2 * OVERFLOW_DISTANCE;

    const struct sigaction *action = number == SIGSEGV ? &segmentation_action : &arithmetic_action;
    action->sa_sigaction(number, information, context);

    bool has_forged_call = registers[REG_RSP] < seen.registers[DWARF_RSP] &&
                           *(const greg_t *)registers[REG_RSP] == seen.registers[DWARF_RIP];
    if (!has_forged_call || is_overflow)
        return;
    seen.handling = registers[REG_RIP];
    fault = seen;
    registers[REG_R11] = (greg_t)&fault;
    registers[REG_RIP] = (greg_t)jitlens_fault_frame;
}

static void wrap(int number, struct sigaction *original)
{
    if (sigaction(number, NULL, original) != 0 || !(original->sa_flags & SA_SIGINFO))
        return;
    struct sigaction wrapper = *original;
    wrapper.sa_sigaction = on_fault;
    sigaction(number, &wrapper, NULL);
}

void faults_wrap_handlers(void)
{
    wrap(SIGSEGV, &segmentation_action);
    wrap(SIGFPE, &arithmetic_action);
}
