// Decodes IL: instructions (ECMA-335, partition III), method headers and exception clauses
// (II.25.4).
#pragma once

#include "jit/base/arena.h"
#include "jit/base/reader.h"

// A count of stack slots that depends on a signature.
#define IL_VARIES (-1)

enum {
    IL_TWO_BYTE_LEAD = 0xfe, // the first byte of every opcode that has two
};

// Short forms decode as their long ones: `ldarg.0` is IL_LDARG, `ldc.i4.3` IL_LDC_I4, `br.s` IL_BR.
enum il_opcode {
#define IL_OPCODE(identifier, code, ...) IL_##identifier = (code),
#include "jit/metadata/il_opcodes.def"
#undef IL_OPCODE
};

enum il_flow {
    IL_FLOW_NEXT,
    IL_FLOW_PREFIX,      // modifies the next instruction: tail., constrained. ...
    IL_FLOW_CALL,        // call, callvirt, calli, newobj
    IL_FLOW_BRANCH,      // br, leave: to `target` only. A leave also empties the stack
    IL_FLOW_CONDITIONAL, // to `target` or the next instruction
    IL_FLOW_SWITCH,      // to an `il_switch_target` or the next instruction
    IL_FLOW_RETURN,      // ret, jmp
    IL_FLOW_THROW,       // throw, rethrow
    IL_FLOW_END_HANDLER, // endfinally, endfilter
};

struct il_instruction {
    enum il_opcode opcode;
    enum il_flow flow;
    uint32_t offset;
    uint32_t size;
    int8_t pops;   // or IL_VARIES: the calls and ret
    int8_t pushes; // or IL_VARIES: call, callvirt and calli
    union {
        int64_t constant;      // ldc.i4, ldc.i8
        double real;           // ldc.r4, ldc.r8
        uint32_t token;        // of a method, field, type, signature or string
        uint32_t index;        // of an argument or a local
        uint32_t target;       // of a branch, from the start of the code; always inside it
        uint32_t target_count; // of a switch
    };
    const uint8_t *switch_table;
};

// False at or past the end of `code`, for an unknown opcode, and for a branch out of the code.
//     for (uint32_t at = 0; il_decode(code, at, &instruction); at += instruction.size)
bool il_decode(struct bytes code, uint32_t offset, struct il_instruction *instruction);

// From the start of the code. `index` is below `target_count`.
uint32_t il_switch_target(const struct il_instruction *instruction, uint32_t index);

const char *il_opcode_name(enum il_opcode opcode);

struct il_body {
    struct bytes code;
    uint32_t max_stack;
    uint32_t locals_token; // a StandAloneSig, or zero
    struct bytes clauses;  // still encoded: see `il_body_clause`
    uint32_t clause_count;
    bool has_fat_clauses;
};

// `bytes` begins with a method header, and may go on past the method's end.
struct error *il_body_parse(struct bytes bytes, struct il_body *body);

enum il_clause_kind {
    IL_CLAUSE_CATCH = 0,
    IL_CLAUSE_FILTER = 1,
    IL_CLAUSE_FINALLY = 2,
    IL_CLAUSE_FAULT = 4,
};

struct il_clause {
    enum il_clause_kind kind;
    uint32_t try_offset;
    uint32_t try_size;
    uint32_t handler_offset;
    uint32_t handler_size;
    union {
        uint32_t type_token;    // of a catch
        uint32_t filter_offset; // of a filter, which ends where its handler starts
    };
};

// `index` is below `clause_count`. Inner clauses come before the ones around them.
struct il_clause il_body_clause(const struct il_body *body, uint32_t index);
