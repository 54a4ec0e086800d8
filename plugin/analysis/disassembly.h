// Machine code, with the source line and the inline chain that each instruction came from.
#pragma once

#include "plugin/analysis/json.h"
#include "plugin/target/target.h"

enum assembly_syntax {
    SYNTAX_ATT,
    SYNTAX_INTEL,
};

// One item of `versions` in the `disas` object of docs/json.md. `memory` is all of the process.
struct error *disassembly_write(struct target *target, struct target_memory memory,
                                const struct record *record, enum assembly_syntax syntax,
                                struct json *json);
