#include "plugin/cli/late_load.h"

#include <errno.h>
#include <iconv.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "jit/base/file.h"
#include "jit/base/proc.h"
#include "jit/coreclr/profiler_class.h"
#include "jit/diagnostics/ipc.h"
#include "plugin/cli/files.h"
#include "plugin/target/process.h"

enum {
    MILLISECONDS = 1000,
    POLLS_A_SECOND = 200,
};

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
        return error_create("its path is not UTF-8");
    ipc_write_string(request, wide, (size_t)(out - wide));
    return NULL;
}

static struct error *request_attach(int connection, const char *library)
{
    AUTO_WRITER struct writer request = {0};
    writer_u32(&request, IPC_PATIENCE_SECONDS * MILLISECONDS);
    writer_bytes(&request, &profiler_class, sizeof(profiler_class));
    TRY(write_path(&request, library));
    writer_u32(&request, 0); // no data for the profiler
    TRY(ipc_send(connection, IPC_ATTACH_PROFILER, &request));
    return ipc_receive(connection, &(uint64_t){0});
}

static struct error *load_library(struct arena *arena, pid_t process)
{
    const char *library;
    TRY(find_own_file(arena, LIBRARY_FILE, &library));
    AUTO_CLOSE int connection = ipc_connect(process);
    if (connection < 0)
        return error_create("process %d lacks the library, and has no diagnostics socket to load "
                            "it through (it is not CoreCLR, or has DOTNET_EnableDiagnostics=0): "
                            "start it with 'jitlens exec'",
                            process);
    if (access(arena_format(arena, "/proc/%d/root%s", process, library), R_OK) != 0)
        return error_create("process %d cannot see %s: copy it to that path in its container",
                            process, library);
    struct error *refusal = request_attach(connection, library);
    if (!refusal)
        return NULL;
    struct error *error = error_create("process %d did not load %s: %s (its user must be able to "
                                       "read the file, and it must be .NET 8 to 10)",
                                       process, library, refusal->message);
    error_destroy(refusal);
    return error;
}

static struct error *find_store(struct arena *arena, pid_t process, uint64_t *store)
{
    struct mapping_list mappings;
    TRY(process_mappings(process, arena, &mappings));
    struct target_memory memory = process_memory(process);
    if (mappings.count && !memory.read(memory.context, mappings.items[0].start, &(char){0}, 1) &&
        errno == EPERM)
        return error_create("may not read process %d: be root, or see "
                            "/proc/sys/kernel/yama/ptrace_scope",
                            process);
    *store = process_find_store(process, mappings);
    return NULL;
}

static void await_catching_up(pid_t process, uint64_t store)
{
    struct target_memory memory = process_memory(process);
    uint64_t address = store + offsetof(struct store_header, is_catching_up);
    uint32_t is_catching_up;
    for (int polls = IPC_PATIENCE_SECONDS * POLLS_A_SECOND; polls > 0; polls--) {
        if (!memory.read(memory.context, address, &is_catching_up, sizeof(is_catching_up)) ||
            !is_catching_up)
            return;
        usleep(MILLISECONDS * MILLISECONDS / POLLS_A_SECOND);
    }
}

static struct error *check_process(const char *text, pid_t *process)
{
    char *end;
    long id = strtol(text, &end, 10);
    if (*text < '1' || *text > '9' || *end || id > INT_MAX)
        return error_create("'%s' is not the id of a process", text);
    *process = (pid_t)id;
    if (kill(*process, 0) != 0 && errno == ESRCH)
        return error_create("there is no process %d", *process);
    char value[PATH_MAX];
    long tracer =
        proc_find(*process, "status", '\n', "TracerPid:", value) ? strtol(value, NULL, 10) : 0;
    return tracer ? error_create("process %d already has a debugger: process %ld", *process, tracer)
                  : NULL;
}

struct error *ensure_library_in(struct arena *arena, const char *process)
{
    pid_t id = 0;
    uint64_t store = 0;
    TRY(check_process(process, &id));
    TRY(find_store(arena, id, &store));
    if (store)
        return NULL;
    TRY(load_library(arena, id));
    TRY(find_store(arena, id, &store));
    await_catching_up(id, store);
    return NULL;
}
