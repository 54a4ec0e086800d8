// What an adapter calls to put its findings before the debugger. Any thread may call these, and
// none of them fails outwardly: what could not be kept is counted, and commands report the count.
#pragma once

#include "jit/base/error.h"
#include "jit/record/record.h"

// Creates the store. Comes before every other call; `runtime` is "CoreCLR" or "Mono".
void agent_start(const char *runtime, const char *version);

// Copies the record into the store. Call it before the code first runs.
void agent_publish(const struct record *record);

// While this is on, a second record of one method at one address is ignored. For a late attach,
// which lists the existing code while the JIT goes on.
void agent_set_catching_up(bool is_catching_up);

// The runtime is about to free the code of these records: those whose root is this method, or
// belongs to this module.
void agent_withdraw_method(const struct method *method);
void agent_withdraw_module(const struct module *module);

// Likewise for one body of a method whose others stay, as when Mono unloads one of its domains.
void agent_withdraw_code(uint64_t method_id, uint64_t code_start);

// Counts a method that could not be recorded. Takes the error, whose message is kept as the cause.
void agent_count_loss(struct error *cause);

// Points the store at the type log, whose memory has changed by `growth` bytes.
void agent_place_type_log(const void *log, int64_t growth);

// Leaves one line for `jit status`.
void agent_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
