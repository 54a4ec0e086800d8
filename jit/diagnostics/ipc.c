#include "jit/diagnostics/ipc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "jit/base/file.h"
#include "jit/base/proc.h"

#define MAGIC "DOTNET_IPC_V1"

enum {
    ANSWER_FINE = 0x00ff
};

struct header {
    char magic[sizeof(MAGIC)];
    uint16_t size; // with this header
    uint16_t command;
    uint16_t reserved;
};

static int connect_if_owned(int folder, const char *name, pid_t process)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length =
        snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", folder, name);
    AUTO_CLOSE int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = IPC_PATIENCE_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    struct ucred peer;
    if ((size_t)length >= sizeof(address.sun_path) ||
        connect(connection, (struct sockaddr *)&address, sizeof(address)) != 0 ||
        getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof(peer)}) != 0 ||
        peer.pid != process)
        return -1;
    return fcntl(connection, F_DUPFD_CLOEXEC, 0);
}

// As the process sees it, which may be from inside a container.
static DIR *open_temporary_folder(pid_t process)
{
    char value[PATH_MAX];
    const char *folder =
        proc_find(process, "environ", '\0', "TMPDIR=", value) && *value ? value : "/tmp";
    char path[2 * PATH_MAX];
    snprintf(path, sizeof(path), "/proc/%d/%s/%s", process, *folder == '/' ? "root" : "cwd",
             folder);
    return opendir(path);
}

static long id_in_own_namespace(pid_t process)
{
    char ids[PATH_MAX];
    const char *last =
        proc_find(process, "status", '\n', "NSpid:", ids) ? strrchr(ids, '\t') : NULL;
    return last ? strtol(last, NULL, 10) : process;
}

// Dead processes leave their sockets behind, so several may carry one id.
int ipc_connect(pid_t process)
{
    char prefix[NAME_MAX];
    snprintf(prefix, sizeof(prefix), "dotnet-diagnostic-%ld-", id_in_own_namespace(process));
    DIR *folder = open_temporary_folder(process);
    if (!folder)
        return -1;
    int connection = -1;
    for (const struct dirent *entry; connection < 0 && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            connection = connect_if_owned(dirfd(folder), entry->d_name, process);
    }
    closedir(folder);
    return connection;
}

void ipc_write_string(struct writer *payload, const void *utf16, size_t size)
{
    writer_u32(payload, (uint32_t)(size / sizeof(uint16_t)));
    writer_bytes(payload, utf16, size);
}

struct error *ipc_send(int connection, enum ipc_command command, const struct writer *payload)
{
    if (payload->failed)
        return &error_no_memory;
    struct header header = {MAGIC, (uint16_t)(sizeof(header) + payload->size), command};
    struct iovec parts[] = {{&header, sizeof(header)}, {payload->data, payload->size}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
    if (sendmsg(connection, &message, MSG_NOSIGNAL) != header.size)
        return error_create("the runtime's diagnostics socket takes no request");
    return NULL;
}

// A debugger that attaches, or a signal, ends a wait that has a time limit.
static bool receive_all(int connection, void *buffer, size_t size)
{
    for (ssize_t count; size > 0; size -= (size_t)count, buffer = (char *)buffer + count) {
        count = TEMP_FAILURE_RETRY(recv(connection, buffer, size, 0));
        if (count <= 0)
            return false;
    }
    return true;
}

struct error *ipc_receive(int connection, uint64_t *value)
{
    struct header header;
    *value = 0;
    if (!receive_all(connection, &header, sizeof(header)) ||
        memcmp(header.magic, MAGIC, sizeof(MAGIC)) != 0 ||
        header.size - sizeof(header) > sizeof(*value) ||
        !receive_all(connection, value, header.size - sizeof(header)))
        return error_create("the runtime does not answer on its diagnostics socket");
    if (header.command != ANSWER_FINE)
        return error_create("the runtime answers with error 0x%08x", (uint32_t)*value);
    return NULL;
}
