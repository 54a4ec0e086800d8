// What the encoder and the decoder of records agree on; docs/store.md lists the fields. To add a
// field, write it in encode.c, read it at the same place in decode.c, bound it in check.c, and
// raise STORE_VERSION. A flag whose absence is safe needs no new version.
#pragma once

#include "jit/base/error.h"
#include "jit/base/reader.h"
#include "jit/record/record.h"

struct entry_header {
    uint32_t checksum;    // its complement marks a withdrawn record
    uint32_t size;        // of the entry after this header
    uint32_t strings_end; // the size of the string pool once it held this entry's strings
};

enum definition_kind {
    DEFINITION_END,
    DEFINITION_MODULE,
    DEFINITION_METHOD,
};

// Most positions are in the file of their node's method.
enum file_reference {
    FILE_NONE,
    FILE_OF_NODE,
    FILE_FIRST_OFFSET,
};

enum record_bit {
    RECORD_MAY_HIDE_INLINEES = 1 << 0,
    RECORD_IS_COLLECTIBLE = 1 << 1,
    RECORD_HAS_CALL_LINKS = 1 << 2,
};

enum span_bit {
    SPAN_KIND_MASK = 0x0f,
    SPAN_STARTS_STATEMENT = 1 << 4,
    SPAN_IS_APPROXIMATE = 1 << 5,
    SPAN_READS_AS_SHOWN = 1 << 6, // one reading, whose place is left out
    SPAN_IS_IRREGULAR = 1 << 7,
};

enum reading_bit {
    READING_DISPATCH_MASK = 0x0f,
    READING_IS_DIVISION = 1 << 4,
    READING_PASSES = 1 << 5, // a byte follows, with PASSED_BITS for each argument
    READING_HAS_EXACT_OFFSET = 1 << 6,
    PASSED_BITS = 2,
};

enum decision_bit {
    DECISION_OUTCOME_MASK = 0x0f,
    DECISION_REASON_IS_DERIVED = 1 << 4,
};

// Far beyond any JIT's own limit, and short of what would overflow GDB's stack.
enum {
    INLINE_DEPTH_LIMIT = 1000
};

// `entry` follows the header; `strings` are those that it added to the pool.
uint32_t entry_checksum(struct bytes entry, struct bytes strings);

// Whether every index, offset and enumeration of the record is in range.
struct error *record_check(const struct record *record);
