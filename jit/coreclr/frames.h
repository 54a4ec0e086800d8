// Call-frame information for CoreCLR's code. Call these under `arena_guard`.
#pragma once

#include "jit/base/arena.h"
#include "jit/base/reader.h"
#include "jit/record/record.h"

// A row of the function table, as on Windows x64. Its fields count from the start of an image.
struct runtime_function {
    uint32_t begin;
    uint32_t end;
    uint32_t unwind_info;
};

// Sets the regions of JIT-compiled code from the runtime's header before `code`, given the
// record's `code_size`.
struct error *coreclr_describe_frames(struct arena *arena, struct record *record,
                                      const uint8_t *code);

// Sets the regions of a record from the rows of its body, which starts the record's code, and of
// its funclets. `image` is indexed by RVA, as a ReadyToRun image is once the runtime has mapped it.
struct error *coreclr_describe_functions(struct arena *arena, struct record *record,
                                         struct bytes image,
                                         const struct runtime_function *functions, uint32_t count);

// After that, tells which funclets are filters: call it for each of the method's native exception
// clauses, with the clause's flags and last field.
void coreclr_describe_clause(struct record *record, uint32_t flags, uint32_t filter_offset);
