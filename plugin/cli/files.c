#include "plugin/cli/files.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *find_own_file(struct arena *arena, const char *name, const char **path)
{
    char launcher[PATH_MAX];
    if (!realpath("/proc/self/exe", launcher))
        return error_create("cannot find my own executable: %s", strerror(errno));
    *path = arena_format(arena, "%s/%s", dirname(dirname(launcher)), name);
    if (access(*path, R_OK) != 0)
        return error_create("the installation is incomplete: %s: %s", *path, strerror(errno));
    return NULL;
}

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *find_executable(struct arena *arena, const char *name)
{
    if (strchr(name, '/'))
        return is_executable(name) ? name : NULL;
    const char *variable = getenv("PATH");
    char *folders = arena_copy_string(arena, variable ? variable : "/usr/bin:/bin");
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        const char *path = arena_format(arena, "%s/%s", *folder ? folder : ".", name);
        if (is_executable(path))
            return path;
    }
    return NULL;
}

static const char *find_under(struct arena *arena, const char *variable, const char *name)
{
    const char *folder = getenv(variable);
    if (!folder || !*folder)
        return NULL;
    return find_executable(arena, arena_format(arena, "%s/%s", folder, name));
}

#define DOTNET_OF_SETUP "jitlens/dotnet10/lib/dotnet/dotnet"

const char *find_dotnet(struct arena *arena)
{
    return find_under(arena, "DOTNET_ROOT", "dotnet")
               ?: find_executable(arena, "dotnet")
               ?: find_under(arena, "HOME", ".dotnet/dotnet")
               ?: find_under(arena, "XDG_CACHE_HOME", DOTNET_OF_SETUP)
               ?: find_under(arena, "HOME", ".cache/" DOTNET_OF_SETUP);
}
