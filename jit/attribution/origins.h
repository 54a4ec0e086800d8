// Where a value came from, told in the same terms for the IL and for the machine code, so that the
// two can be compared. A value is the index of its origin in its side's table; 0 is any unknown
// one.
#pragma once

#include <stdbool.h>

#include "jit/base/arena.h"

enum origin_kind {
    ORIGIN_UNKNOWN,
    ORIGIN_CONSTANT, // `number`
    ORIGIN_ARGUMENT, // the root's argument `number`
    ORIGIN_RESULT,   // of a call of the method whose token is `number`, or of any other if zero
    ORIGIN_STATIC,   // read from the static field at the address `number`
    ORIGIN_LOAD,     // from `parent` + `number`
    ORIGIN_SUM,      // `parent` + `number`
    ORIGIN_ELEMENT,  // of the array `parent`
    ORIGIN_COMPUTED, // by other arithmetic
    ORIGIN_FRAME,    // an address in the stack frame or of a static field: never null
};

struct origin {
    enum origin_kind kind;
    uint32_t parent;
    int64_t number;
};

typedef ARRAY(struct origin) origin_table;

// From worst to best.
enum likeness {
    LIKENESS_CONFLICT,  // they cannot be the same
    LIKENESS_DIFFERENT, // only if the JIT found another way to the same value
    LIKENESS_UNKNOWN,   // one side knows more than the other
    LIKENESS_ALIKE,     // the same steps from two unknown values
    LIKENESS_SAME,      // the same steps from the same argument, constant or callee
};

enum likeness origin_compare(const origin_table *code, uint32_t in_code, const origin_table *il,
                             uint32_t in_il);

// `value` + `addend`, with constants folded.
struct origin origin_add(const origin_table *table, uint32_t value, int64_t addend);

// Turns a sum into its base, and adds the rest to `*offset`.
uint32_t origin_base(const origin_table *table, uint32_t value, int64_t *offset);
