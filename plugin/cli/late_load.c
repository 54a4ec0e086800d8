// The request is AttachProfiler of .NET's diagnostic IPC protocol (dotnet/diagnostics,
// ipc-protocol.md). It goes only to a socket that the kernel says belongs to that very process.
#include "plugin/cli/late_load.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "jit/base/file.h"
#include "jit/coreclr/profiler_class.h"
#include "plugin/cli/files.h"
#include "plugin/target/process.h"

#define IPC_MAGIC "DOTNET_IPC_V1"
#define SOCKET_PREFIX "dotnet-diagnostic-"

enum {
    COMMAND_SET_PROFILER = 0x03,
    COMMAND_ATTACH_PROFILER = 0x01,
    PATIENCE_SECONDS = 60,
};

struct ipc_header {
    char magic[sizeof(IPC_MAGIC)];
    uint16_t size;
    uint8_t command_set;
    uint8_t command;
    uint16_t reserved;
};

// The value in the first entry of /proc/PID/FILE that starts with `key`, or NULL.
static const char *find_entry(struct arena *arena, pid_t process, const char *file, char separator,
                              const char *key)
{
    FILE *stream = fopen(arena_format(arena, "/proc/%d/%s", process, file), "re");
    char *entry = NULL;
    size_t capacity = 0;
    const char *value = NULL;
    while (stream && !value && getdelim(&entry, &capacity, separator, stream) > 0) {
        if (strncmp(entry, key, strlen(key)) == 0)
            value = arena_copy_string(arena, entry + strlen(key));
    }
    free(entry);
    if (stream)
        fclose(stream);
    return value;
}

// The socket is named after the id that the process has inside its container.
static const char *socket_prefix(struct arena *arena, pid_t process)
{
    const char *ids = find_entry(arena, process, "status", '\n', "NSpid:");
    const char *innermost = ids ? strrchr(ids, '\t') : NULL;
    return arena_format(arena, SOCKET_PREFIX "%ld-",
                        innermost ? strtol(innermost, NULL, 10) : process);
}

static int connect_if_owned(int folder, const char *name, pid_t process)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length =
        snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", folder, name);
    AUTO_CLOSE int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    struct ucred peer;
    if ((size_t)length >= sizeof(address.sun_path) ||
        connect(connection, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) != 0 ||
        peer.pid != process)
        return -1;
    return dup(connection);
}

// Dead processes leave their sockets behind, so several may carry one id.
static int connect_to_runtime(struct arena *arena, pid_t process)
{
    const char *temporary = find_entry(arena, process, "environ", '\0', "TMPDIR=");
    if (!temporary || !*temporary)
        temporary = "/tmp";
    const char *prefix = socket_prefix(arena, process);
    DIR *folder = opendir(arena_format(arena, "/proc/%d/%s/%s", process,
                                       *temporary == '/' ? "root" : "cwd", temporary));
    int connection = -1;
    for (const struct dirent *entry; folder && connection < 0 && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            connection = connect_if_owned(dirfd(folder), entry->d_name, process);
    }
    if (folder)
        closedir(folder);
    return connection;
}

// A count of UTF-16 units, the final NUL included, and then the units.
static struct error *write_path(struct writer *request, const char *path)
{
    char wide[2 * PATH_MAX];
    char *in = (char *)path;
    char *out = wide;
    size_t in_left = strlen(path) + 1;
    size_t out_left = sizeof(wide);
    iconv_t converter = iconv_open("UTF-16LE", "UTF-8");
    size_t result = iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
    if (result == SIZE_MAX)
        return error_create("the runtime cannot take the path %s: %s", path, strerror(errno));
    writer_u32(request, (uint32_t)(out - wide) / sizeof(uint16_t));
    writer_bytes(request, wide, (size_t)(out - wide));
    return NULL;
}

static struct error *request_attach(int connection, const char *library, uint32_t *result)
{
    AUTO_WRITER struct writer request = {0};
    struct ipc_header header = {IPC_MAGIC, 0, COMMAND_SET_PROFILER, COMMAND_ATTACH_PROFILER};
    writer_bytes(&request, &header, sizeof(header));
    writer_u32(&request, PATIENCE_SECONDS * 1000);
    writer_bytes(&request, &profiler_class, sizeof(profiler_class));
    TRY(write_path(&request, library));
    writer_u32(&request, 0); // no data for the profiler
    if (request.failed)
        return &error_no_memory;
    ((struct ipc_header *)request.data)->size = (uint16_t)request.size;

    struct {
        struct ipc_header header;
        uint32_t result;
    } reply;
    if (send(connection, request.data, request.size, MSG_NOSIGNAL) != (ssize_t)request.size ||
        recv(connection, &reply, sizeof(reply), MSG_WAITALL) != sizeof(reply) ||
        memcmp(reply.header.magic, IPC_MAGIC, sizeof(IPC_MAGIC)) != 0)
        return error_create("the runtime did not answer the request to load the library");
    *result = reply.result;
    return NULL;
}

static struct error *find_store(struct arena *arena, pid_t process, bool *has_store)
{
    struct mapping_list mappings;
    TRY(process_mappings(process, arena, &mappings));
    struct target_memory memory = process_memory(process);
    if (mappings.count && !memory.read(memory.context, mappings.items[0].start, &(char){0}, 1) &&
        errno == EPERM)
        return error_create("may not read process %d: use root, or see "
                            "/proc/sys/kernel/yama/ptrace_scope",
                            process);
    *has_store = process_find_store(process, mappings) != 0;
    return NULL;
}

static struct error *load_library(struct arena *arena, pid_t process)
{
    const char *library;
    TRY(find_own_file(arena, LIBRARY_FILE, &library));
    AUTO_CLOSE int connection = connect_to_runtime(arena, process);
    if (connection < 0)
        return error_create(
            "process %d lacks the library, and has no diagnostics socket to load it "
            "through (it is not CoreCLR, or has DOTNET_EnableDiagnostics=0): start "
            "it with 'jitlens exec'",
            process);
    if (access(arena_format(arena, "/proc/%d/root%s", process, library), R_OK) != 0)
        return error_create("process %d cannot see %s: copy it to that path in its container",
                            process, library);
    uint32_t result = 0;
    TRY(request_attach(connection, library, &result));
    bool has_store = false;
    TRY(find_store(arena, process, &has_store));
    if (!has_store)
        return error_create("process %d did not load %s (error 0x%08x): check that its user may "
                            "read the file, and that DOTNET_EnableDiagnostics_Profiler is not 0",
                            process, library, result);
    return NULL;
}

struct error *ensure_library_in(struct arena *arena, const char *process)
{
    char *end;
    long id = strtol(process, &end, 10);
    if (*process < '1' || *process > '9' || *end || id > INT_MAX)
        return error_create("'%s' is not the id of a process", process);
    if (kill((pid_t)id, 0) != 0 && errno == ESRCH)
        return error_create("there is no process %ld", id);
    const char *tracer = find_entry(arena, (pid_t)id, "status", '\n', "TracerPid:");
    if (tracer && strtol(tracer, NULL, 10))
        return error_create("process %ld already has a debugger: process %ld", id,
                            strtol(tracer, NULL, 10));
    bool has_store = false;
    TRY(find_store(arena, (pid_t)id, &has_store));
    return has_store ? NULL : load_library(arena, (pid_t)id);
}
