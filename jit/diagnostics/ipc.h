// A client of CoreCLR's diagnostic IPC protocol (dotnet/diagnostics, ipc-protocol.md).
#pragma once

#include <sys/types.h>

#include "jit/base/error.h"
#include "jit/base/writer.h"

enum {
    IPC_PATIENCE_SECONDS = 60
};

// The command set is the low byte.
enum ipc_command {
    IPC_STOP_TRACING = 0x0102,
    IPC_COLLECT_TRACING = 0x0202,
    IPC_ATTACH_PROFILER = 0x0103,
};

// A connection, which serves one command, to a socket that the kernel says is that very process's.
// Negative if there is none.
int ipc_connect(pid_t process);

// `size` is in bytes, and includes the final NUL.
void ipc_write_string(struct writer *payload, const void *utf16, size_t size);

struct error *ipc_send(int connection, enum ipc_command command, const struct writer *payload);

// Reads the answer, which is one number. A refusal is an error that shows the runtime's code.
struct error *ipc_receive(int connection, uint64_t *value);
