// Whole regular files. Anything else, such as a pipe that would block, is refused.
#pragma once

#include "jit/base/error.h"
#include "jit/base/writer.h"

// Appends the file to `content`.
struct error *file_read(const char *path, size_t size_limit, struct writer *content);

// For a large file of which little is read. If the file shrinks meanwhile, a read raises SIGBUS,
// so this is not for the debugged process.
struct error *file_map(const char *path, struct bytes *content);
void file_unmap(struct bytes *content);

// For a descriptor, which is negative while there is none.
void close_indirect(const int *descriptor);
#define AUTO_CLOSE __attribute__((cleanup(close_indirect)))
