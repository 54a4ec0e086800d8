// How to find the caller at one instruction: a row of DWARF's call-frame table.
#pragma once

#include "jit/record/record.h"
#include "jit/record/registers.h"

struct register_rule {
    enum {
        RULE_UNCHANGED,
        RULE_UNDEFINED,
        RULE_SUM,    // `base` + `offset`
        RULE_STORED, // the word at `base` + `offset`, plus `addend`
    } kind;
    uint8_t base; // a register of the callee, or BASE_CFA
    int32_t offset;
    uint32_t addend;
};

enum {
    BASE_CFA = DWARF_REGISTER_COUNT
};

// A thread's first frame has an undefined rip.
struct frame_row {
    struct register_rule cfa;
    struct register_rule registers[DWARF_REGISTER_COUNT];
    bool is_signal_frame; // the caller was interrupted, and made no call
};

// False if the record does not describe the frame at `offset`.
bool frame_row_from_record(const struct record *record, uint32_t offset, struct frame_row *row);
