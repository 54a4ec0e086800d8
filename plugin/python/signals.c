#include "plugin/python/binding.h"

#include <signal.h>
#include <ucontext.h>

BINDING(runtime_signals)
{
    TRY(call_parse_with_target(call, ""));
    const struct store_runtime *runtime = &target_status(call->target)->ways;
    struct json *json = &call->result;
    json_begin_object(json, NULL);
    json_begin_array(json, "own");
    for (int signal = 1; signal < NSIG; signal++) {
        if (runtime->own_signals >> (signal - 1) & 1)
            json_unsigned(json, NULL, signal);
    }
    json_end_array(json);
    json_begin_object(json, "handlers");
    json_unsigned(json, "SIGSEGV", runtime->segmentation_handler);
    json_unsigned(json, "SIGFPE", runtime->arithmetic_handler);
    json_end_object(json);
    json_end_object(json);
    return NULL;
}

BINDING(read_fault)
{
    unsigned long long information_address;
    unsigned long long context_address;
    TRY(call_parse_with_target(call, "KK", &information_address, &context_address));
    struct target_memory memory = call->memory;
    siginfo_t information;
    gregset_t registers;
    if (!memory.read(memory.context, information_address, &information, sizeof(information)) ||
        !memory.read(memory.context, context_address + offsetof(ucontext_t, uc_mcontext.gregs),
                     registers, sizeof(registers)))
        return error_create("the signal's context cannot be read");
    struct json *json = &call->result;
    json_begin_object(json, NULL);
    json_signed(json, "signal", information.si_signo);
    json_bool(json, "was_sent", information.si_code <= SI_USER);
    json_unsigned(json, "pc", registers[REG_RIP]);
    json_unsigned(json, "sp", registers[REG_RSP]);
    json_end_object(json);
    return NULL;
}
