// single_step COMMAND...: checks unwinding at every instruction against what the processor does.
//
// The program's main thread raises SIGUSR2 to start the stepping, and SIGUSR1 to end it. Each call
// that executes goes onto a shadow stack with its registers, and after each instruction the
// unwinder must give exactly that stack. Prints the failures, then how often each name was on top.
#include <inttypes.h>
#include <signal.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jit/attribution/machine_code.h"
#include "jit/base/memory.h"
#include "plugin/analysis/json.h"
#include "plugin/analysis/unwind/unwinder.h"
#include "plugin/target/process.h"

enum {
    DEPTH_LIMIT = 512,
    NAME_LIMIT = 4096,
    STACK_SIZE = 256 << 10,
    NATIVE_STEP_LIMIT = 40, // then the rest of a call into the runtime runs at full speed
    LONGEST_INSTRUCTION = 15,
    RESUME_FLAG = 1 << 16,
    DEBUG_CONTROL = 7,
    FIRST_TWO_BREAKPOINTS = 0x5,
};

struct stack {
    struct machine_frame callers[DEPTH_LIMIT]; // outermost first
    bool has_lost_registers[DEPTH_LIMIT];
    size_t depth;
};

static pid_t process;
static struct target *target;
static struct unwinder *unwinder;
static struct stack shadow;
static struct machine_frame current;
static uint64_t thread_pointer;
static bool is_in_stub; // which leaves no frame when it makes a call
static uint64_t failures;
static struct {
    char *name;
    uint64_t steps;
} seen[NAME_LIMIT];

static void require(struct error *error)
{
    if (error) {
        fprintf(stderr, "single_step: %s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

static void refresh(void)
{
    if (!target) {
        require(process_open_target(process, &target));
        require(unwinder_create(process, target, &unwinder));
    }
    require(target_refresh(target));
    unwinder_refresh(unwinder);
}

static void count_name(const char *name)
{
    size_t index = 0;
    while (index + 1 < NAME_LIMIT && seen[index].name && strcmp(seen[index].name, name) != 0)
        index++;
    if (!seen[index].name)
        seen[index].name = memory_copy_string(name);
    seen[index].steps++;
}

static void read_registers(void)
{
    struct user_regs_struct r;
    ptrace(PTRACE_GETREGS, process, NULL, &r);
    current = (struct machine_frame){{r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                      r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip},
                                     .is_interrupted = true};
    thread_pointer = r.fs_base;
}

static bool is_in_funclet(const struct machine_frame *frame)
{
    uint64_t address = frame->registers[DWARF_RIP] - !frame->is_interrupted;
    const struct record *record = target_record_at(target, address);
    return record && record->region_count > 1 &&
           address - record->code_start >= record->regions[1].offset;
}

static bool unwind(struct stack *stack, struct code_name *top)
{
    static uint8_t bytes[STACK_SIZE];
    uint64_t bottom = current.registers[DWARF_RSP]; // as from a task clock, with no red zone
    ssize_t size = process_vm_readv(process, &(struct iovec){bytes, sizeof(bytes)}, 1,
                                    &(struct iovec){(void *)bottom, sizeof(bytes)}, 1, 0);
    struct stack_copy copy = {bottom, {bytes, size < 0 ? 0 : (size_t)size}, {thread_pointer}};
    struct machine_frame frame = current;
    size_t first = DEPTH_LIMIT;
    enum unwind_result result = UNWIND_CALLER;
    for (bool is_top = true; result == UNWIND_CALLER && first > 0; is_top = false) {
        // A funclet need not keep its caller's registers: that is left to its method's body.
        bool has_lost_registers = is_in_funclet(&frame);
        struct code_name name;
        result = unwinder_step(unwinder, &copy, &frame, &name);
        if (is_top)
            *top = name;
        else if (name.function && strstr(name.function, "collector")) {
            count_name("(hijacked)");
            first++; // it stands in for the true caller
        }
        if (result == UNWIND_CALLER) {
            stack->callers[--first] = frame;
            stack->has_lost_registers[first] = has_lost_registers;
        }
    }
    stack->depth = DEPTH_LIMIT - first;
    memmove(stack->callers, stack->callers + first, stack->depth * sizeof(frame));
    memmove(stack->has_lost_registers, stack->has_lost_registers + first, stack->depth);
    return result == UNWIND_THREAD_START;
}

static bool same_frame(const struct machine_frame *first, const struct machine_frame *second,
                       bool has_lost_registers)
{
    static const uint8_t kept[] = {DWARF_RIP, DWARF_RSP, DWARF_RBP, DWARF_RBX,
                                   DWARF_R12, DWARF_R13, DWARF_R14, DWARF_R15};
    for (size_t index = 0; index < (has_lost_registers ? 2 : COUNT_OF(kept)); index++) {
        if (first->registers[kept[index]] != second->registers[kept[index]])
            return false;
    }
    return true;
}

static void fail(const char *name, const char *problem)
{
    uint64_t pc = current.registers[DWARF_RIP];
    printf("FAILED in %s: %s at %#" PRIx64 ":", name, problem, pc);
    uint8_t code[64] = {0};
    struct target_memory memory = process_memory(process);
    memory.read(memory.context, pc - sizeof(code) / 2, code, sizeof(code));
    for (size_t index = 0; index < sizeof(code); index++)
        printf("%s%02x", index % (sizeof(code) / 2) ? "" : " ", code[index]);
    putchar('\n');
    failures++;
}

// Returns whether the pc is in a library's ordinary code.
static bool check(void)
{
    static struct stack found;
    struct code_name top = {0};
    bool is_complete = unwind(&found, &top);
    if (!is_complete) {
        refresh(); // another thread may have compiled the method
        is_complete = unwind(&found, &top);
    }
    const struct code *code = target_code_at(target, current.registers[DWARF_RIP]);
    const char *name = code ? code->root->display : top.library ?: top.function ?: "(unknown)";
    count_name(name);
    is_in_stub = !code && (strstr(name, "collector") || strstr(name, "trampoline"));
    if (code && code->tier == TIER_OSR)
        count_name("(OSR)");
    if (code && code->tier == TIER_PRECOMPILED)
        count_name("(precompiled)");
    if (is_in_funclet(&current))
        count_name("(funclet)");

    if (is_complete && shadow.depth == 0)
        shadow = found;
    bool is_same = is_complete && found.depth == shadow.depth;
    for (size_t index = 0; is_same && index < found.depth; index++)
        is_same = same_frame(&found.callers[index], &shadow.callers[index],
                             found.has_lost_registers[index] || shadow.has_lost_registers[index]);
    if (!is_same)
        fail(name, is_complete ? "another stack" : "lost");
    return top.library != NULL;
}

// Returns the signal that stopped it. Ends this program when that one ends.
static int resume(enum __ptrace_request how, int signal)
{
    int status;
    ptrace(how, process, NULL, (void *)(intptr_t)signal);
    if (waitpid(process, &status, 0) == process && WIFSTOPPED(status)) {
        read_registers();
        return WSTOPSIG(status);
    }
    AUTO_JSON struct json json = {0};
    json_begin_object(&json, NULL);
    json_unsigned(&json, "failures", failures);
    json_begin_object(&json, "steps");
    for (size_t index = 0; index < NAME_LIMIT && seen[index].name; index++)
        json_unsigned(&json, seen[index].name, seen[index].steps);
    json_end_object(&json);
    json_end_object(&json);
    puts(writer_as_string(&json.text));
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE);
}

static void set_debug_register(int index, uint64_t value)
{
    ptrace(PTRACE_POKEUSER, process, offsetof(struct user, u_debugreg) + index * sizeof(long),
           value);
}

static uint64_t newest_osr_entry(void)
{
    struct code_list codes;
    require(target_codes(target, &codes));
    while (codes.count-- > 0) {
        if (codes.items[codes.count]->tier == TIER_OSR)
            return codes.items[codes.count]->start;
    }
    return 0;
}

static bool is_in_hijack(const struct machine_frame *frame)
{
    struct stub stub;
    return stub_find(process_memory(process), frame->registers[DWARF_RIP], true, &stub) &&
           stub.kind == STUB_HIJACK;
}

static void drop_returned_calls(void)
{
    while (shadow.depth > 0) {
        const struct machine_frame *caller = &shadow.callers[shadow.depth - 1];
        if (caller->registers[DWARF_RSP] > current.registers[DWARF_RSP] || is_in_hijack(&current))
            break;
        shadow.depth--;
    }
}

// Runs at full speed to `place`, to an OSR method or to the program's next mark. False at its end.
static bool run_to(struct machine_frame place, int signal)
{
    if (place.registers[DWARF_RIP]) {
        // The last breakpoint left a flag that would make the processor pass over this one.
        size_t flags = offsetof(struct user, regs.eflags);
        ptrace(PTRACE_POKEUSER, process, flags,
               ptrace(PTRACE_PEEKUSER, process, flags, NULL) & ~RESUME_FLAG);
        set_debug_register(0, place.registers[DWARF_RIP]);
        set_debug_register(1, newest_osr_entry());
        set_debug_register(DEBUG_CONTROL, FIRST_TWO_BREAKPOINTS);
    }
    bool is_elsewhere; // at the same instruction, such as in a signal's handler
    do {
        signal = resume(PTRACE_CONT, signal == SIGTRAP ? 0 : signal);
        is_elsewhere = current.registers[DWARF_RIP] == place.registers[DWARF_RIP] &&
                       current.registers[DWARF_RSP] != place.registers[DWARF_RSP];
    } while (signal == SIGTRAP ? is_elsewhere : signal != SIGUSR1 && signal != SIGUSR2);
    set_debug_register(DEBUG_CONTROL, 0);
    refresh();
    // The collector may have moved what the registers point to.
    memset(shadow.has_lost_registers, true, shadow.depth);
    if (signal == SIGTRAP && same_frame(&current, &place, true))
        drop_returned_calls();
    else
        shadow.depth = 0;
    return signal != SIGUSR1;
}

static struct machine_frame innermost_managed_caller(void)
{
    for (size_t index = shadow.depth; index-- > 0;) {
        if (target_code_at(target, shadow.callers[index].registers[DWARF_RIP] - 1))
            return shadow.callers[index];
    }
    return (struct machine_frame){0};
}

// Mono calls a finally block, which then runs in the frame of its method.
static bool stays_in_frame(const struct machine_frame *before)
{
    const struct code *code = target_code_at(target, current.registers[DWARF_RIP]);
    return code && code == target_code_at(target, before->registers[DWARF_RIP]) &&
           code->start != current.registers[DWARF_RIP] && !is_in_funclet(&current);
}

static bool step(void)
{
    uint8_t code[LONGEST_INSTRUCTION] = {0};
    struct machine_instruction instruction = {0};
    struct target_memory memory = process_memory(process);
    memory.read(memory.context, current.registers[DWARF_RIP], code, sizeof(code));
    machine_decode((struct bytes){code, sizeof(code)}, 0, &instruction);
    struct machine_frame before = current;
    int signal = resume(PTRACE_SINGLESTEP, 0);
    if (signal == SIGUSR1 || signal == SIGUSR2)
        return signal == SIGUSR2;
    if (signal != SIGTRAP)
        return run_to(current, signal);

    if (instruction.operation == MACHINE_CALL && shadow.depth > 0 && shadow.depth < DEPTH_LIMIT &&
        !is_in_stub && !stays_in_frame(&before)) {
        before.registers[DWARF_RIP] += instruction.size;
        shadow.has_lost_registers[shadow.depth] = false;
        shadow.callers[shadow.depth++] = before;
    } else if (instruction.operation == MACHINE_RETURN) {
        size_t depth = shadow.depth;
        drop_returned_calls();
        if (shadow.depth < depth &&
            !same_frame(&current, &shadow.callers[shadow.depth],
                        shadow.has_lost_registers[shadow.depth] || is_in_funclet(&before)))
            fail("(return)", "another caller");
    }
    return true;
}

int main(int count, char **arguments)
{
    if (count < 2)
        require(error_create("usage: single_step COMMAND..."));
    process = fork();
    if (process == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execvp(arguments[1], arguments + 1);
        _exit(EXIT_FAILURE);
    }
    waitpid(process, NULL, 0);
    ptrace(PTRACE_SETOPTIONS, process, NULL, PTRACE_O_EXITKILL);
    for (int signal = 0;;) {
        signal = resume(PTRACE_CONT, signal == SIGTRAP || signal == SIGUSR1 ? 0 : signal);
        if (signal != SIGUSR2)
            continue;
        signal = 0;
        refresh();
        shadow.depth = 0;
        int native_steps = 0;
        for (bool goes_on = true; goes_on;) {
            native_steps = check() ? native_steps + 1 : 0;
            goes_on =
                native_steps > NATIVE_STEP_LIMIT ? run_to(innermost_managed_caller(), 0) : step();
            native_steps %= NATIVE_STEP_LIMIT + 1;
        }
    }
}
