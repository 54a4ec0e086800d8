// Finds the IL instruction that the JIT is importing while it asks the runtime about a token.
#pragma once

#include "jit/base/reader.h"

struct il_question {
    const void *return_address; // into the JIT
    const void *answer;         // where the answer goes: a variable of the importer
    const void *stack_end;      // no frame of the JIT lies above this
    struct bytes il;            // the very bytes that the JIT reads
    uint32_t token;
};

// The offset of the token within the IL, or NO_IL_OFFSET. Only reads the stack.
uint32_t il_cursor_find(const struct il_question *question);
