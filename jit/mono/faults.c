#include "jit/mono/faults.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

#include "jit/agent/sample_ring.h"

// What the kernel puts on the stack for a handler: its `struct rt_sigframe`, and one word more.
static __thread struct signal_frame {
    void *restorer;
    char context[offsetof(ucontext_t, uc_sigmask) + sizeof(uint64_t)];
    siginfo_t information;
    greg_t handling; // where Mono meant to go on
} pending;

#define FRAME_WORDS "56"
_Static_assert(sizeof(struct signal_frame) == 56 * sizeof(greg_t), "see FRAME_WORDS");

static struct sigaction segmentation_action;
static struct sigaction arithmetic_action;

// Entered in place of Mono's routine, which never returns, with r11 pointing to `pending`, and
// the fault's rsp and rip in r10 and r9. It makes that routine look like a signal handler, which
// any debugger can unwind, even without this file. The handler itself cannot write there, as it may
// be running on that part of the stack.
void jitlens_enter_handling(void);
__asm__(".pushsection .text\n"
        ".type jitlens_enter_handling, @function\n"
        ".hidden jitlens_enter_handling\n"
        ".globl jitlens_enter_handling\n"
        "jitlens_enter_handling:\n"
        ".cfi_startproc\n"
        ".cfi_signal_frame\n"
        ".cfi_def_cfa r10, 0\n"
        ".cfi_register rip, r9\n"
        ".set word, " FRAME_WORDS "\n"
        ".rept " FRAME_WORDS "\n"
        "    .set word, word - 1\n"
        "    pushq 8*word(%r11)\n"
        ".endr\n"
        "    jmp *8*(" FRAME_WORDS " - 1)(%r11)\n"
        ".cfi_endproc\n"
        ".size jitlens_enter_handling, . - jitlens_enter_handling\n"
        ".popsection\n");

static void on_fault(int number, siginfo_t *information, void *context)
{
    struct signal_frame frame = {__builtin_return_address(0), .information = *information};
    memcpy(frame.context, context, sizeof(frame.context));
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    greg_t stack = registers[REG_RSP];
    greg_t instruction = registers[REG_RIP];

    const struct sigaction *action = number == SIGSEGV ? &segmentation_action : &arithmetic_action;
    action->sa_sigaction(number, information, context);

    bool has_forged_call =
        registers[REG_RSP] < stack && *(const greg_t *)registers[REG_RSP] == instruction;
    if (!has_forged_call)
        return;
    frame.handling = registers[REG_RIP];
    pending = frame;
    registers[REG_R9] = instruction;
    registers[REG_R10] = stack;
    registers[REG_R11] = (greg_t)&pending;
    registers[REG_RIP] = (greg_t)jitlens_enter_handling;
}

static void wrap(int number, struct sigaction *original)
{
    if (sigaction(number, NULL, original) != 0 || !(original->sa_flags & SA_SIGINFO))
        return;
    struct sigaction wrapper = *original;
    wrapper.sa_sigaction = on_fault;
    // On the handler's own small stack, a sample would miss all of the thread's.
    sigaddset(&wrapper.sa_mask, SAMPLER_SIGNAL);
    sigaction(number, &wrapper, NULL);
}

void faults_wrap_handlers(void)
{
    wrap(SIGSEGV, &segmentation_action);
    wrap(SIGFPE, &arithmetic_action);
}
