// An ELF file's call-frame information and function names. Addresses are the file's own.
#pragma once

#include "jit/base/error.h"
#include "plugin/analysis/unwind/frame_row.h"

struct native_library;

// Reads all that it needs at once. NULL if the file is not x86-64 ELF, or there is no memory.
struct native_library *native_library_open(int descriptor);
void native_library_close(struct native_library *library);

// The address of the code at `file_offset`.
uint64_t native_library_address(const struct native_library *library, uint64_t file_offset);

bool native_library_row(struct native_library *library, uint64_t address, struct frame_row *row);

// As the symbol table spells it, or NULL. Lives as long as the library.
const char *native_library_function(const struct native_library *library, uint64_t address);
