#include "plugin/cli/program.h"

#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "jit/base/file.h"
#include "jit/base/memory.h"
#include "plugin/cli/files.h"

enum {
    OLDEST_DOTNET = 8,
    NEWEST_DOTNET = 10,
    USUAL_SYMBOLS_END = 128 * 1024,
};

enum file_kind {
    FILE_OTHER,
    FILE_ASSEMBLY,
    FILE_SCRIPT,
    FILE_CORECLR_HOST,
    FILE_MONO_HOST,
    FILE_NATIVE_AOT,
    FILE_FOREIGN_CODE, // for another processor
};

#define AUTO_UNMAP __attribute__((cleanup(file_unmap)))

// Empty if it cannot be read.
static struct bytes map_file(const char *path)
{
    struct bytes file = {0};
    error_destroy(file_map(path, &file));
    return file;
}

static bool starts_with(struct bytes file, const char *text)
{
    return file.size >= strlen(text) && memcmp(file.data, text, strlen(text)) == 0;
}

static bool contains(struct bytes file, const char *text)
{
    return file.data && memmem(file.data, file.size, text, strlen(text));
}

// A host names the library or the function through which it starts its runtime.
static enum file_kind classify(const char *path)
{
    static const struct {
        const char *text;
        enum file_kind kind;
    } marks[] = {
        {"hostfxr", FILE_CORECLR_HOST},
        {"coreclr_initialize", FILE_CORECLR_HOST},
        {"mono_jit_init", FILE_MONO_HOST},
        {"mono_main", FILE_MONO_HOST},
        {"DotNetRuntimeDebugHeader", FILE_NATIVE_AOT},
    };
    AUTO_UNMAP struct bytes file = map_file(path);
    if (starts_with(file, "#!"))
        return FILE_SCRIPT;
    if (starts_with(file, "MZ"))
        return contains(file, "BSJB") ? FILE_ASSEMBLY : FILE_OTHER;
    if (!starts_with(file, ELFMAG))
        return FILE_OTHER;
    struct reader header = reader_at(file, offsetof(Elf64_Ehdr, e_machine));
    if (reader_u16(&header) != EM_X86_64)
        return FILE_FOREIGN_CODE;
    // The dynamic symbols come first, and mostly spare us a search through megabytes.
    struct bytes parts[] = {{file.data, MIN(file.size, USUAL_SYMBOLS_END)}, file};
    for (size_t part = 0; part < COUNT_OF(parts); part++)
        for (size_t index = 0; index < COUNT_OF(marks); index++)
            if (contains(parts[part], marks[index].text))
                return marks[index].kind;
    return FILE_OTHER;
}

static char *read_text(struct arena *arena, const char *path, size_t limit)
{
    AUTO_UNMAP struct bytes file = map_file(path);
    int size = (int)(file.size < limit ? file.size : limit);
    return arena_format(arena, "%.*s", size, size ? (const char *)file.data : "");
}

// "" when the assembly or apphost has none.
static const char *read_runtime_config(struct arena *arena, const char *path)
{
    size_t length = strlen(path);
    if (length > 4 && (!strcmp(path + length - 4, ".dll") || !strcmp(path + length - 4, ".exe")))
        length -= 4;
    return read_text(arena, arena_format(arena, "%.*s.runtimeconfig.json", (int)length, path),
                     INT_MAX);
}

// Where the first group of `pattern` matches, or NULL.
static const char *search(const char *text, const char *pattern)
{
    regex_t compiled;
    regmatch_t groups[2];
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE) != 0)
        return NULL;
    bool found = regexec(&compiled, text, COUNT_OF(groups), groups, 0) == 0;
    regfree(&compiled);
    return found ? text + groups[1].rm_so : NULL;
}

static struct error *check_version(struct arena *arena, const char *application)
{
    const char *config = read_runtime_config(arena, application);
    const char *version = search(config, "\"version\"\\s*:\\s*\"([0-9]+)");
    if (!version)
        return NULL;
    long major = strtol(version, NULL, 10);
    const char *policy = getenv("DOTNET_ROLL_FORWARD");
    bool rolls_forward = policy
                             ? strcasestr(policy, "major") != NULL
                             : search(config, "\"rollForward\"\\s*:\\s*\"(latest)?major") != NULL;
    if (major <= NEWEST_DOTNET && (major >= OLDEST_DOTNET || rolls_forward))
        return NULL;
    return error_create(
        "%s runs on .NET %ld, and jitlens supports .NET %d to %d%s", application, major,
        OLDEST_DOTNET, NEWEST_DOTNET,
        major < OLDEST_DOTNET ? " (DOTNET_ROLL_FORWARD=LatestMajor runs it on those)" : "");
}

// Only `dotnet` needs a runtimeconfig.json, so an .exe with none is Mono's.
static struct error *add_host(struct arena *arena, const char *assembly, struct program *program)
{
    bool is_coreclr = *read_runtime_config(arena, assembly);
    if (!is_coreclr && !search(assembly, "(\\.exe)$"))
        return error_create("%s has no runtimeconfig.json beside it: is it a library?", assembly);
    const char *host = is_coreclr ? find_dotnet(arena) : find_executable(arena, "mono");
    if (!host)
        return error_create("%s needs %s, which is not on PATH", assembly,
                            is_coreclr ? "dotnet" : "mono");
    words_add(arena, &program->command, host);
    return NULL;
}

// GDB cannot load a script, but follows its interpreter into the program that it executes.
static void add_interpreter(struct arena *arena, const char *script, struct program *program)
{
    char *rest = read_text(arena, script, PATH_MAX) + strlen("#!");
    rest[strcspn(rest, "\r\n")] = '\0';
    rest += strspn(rest, " \t");
    words_add(arena, &program->command, strsep(&rest, " \t"));
    if (rest && *(rest += strspn(rest, " \t")))
        words_add(arena, &program->command, rest);
}

// Such as `env X=1 dotnet app.dll` or `taskset 1 ./app`.
static bool wraps_a_host(struct arena *arena, const words *command)
{
    for (uint32_t index = 1; index < command->count; index++) {
        const char *path = find_executable(arena, command->items[index]);
        enum file_kind kind = path ? classify(path) : FILE_OTHER;
        if (kind == FILE_CORECLR_HOST || kind == FILE_MONO_HOST || kind == FILE_SCRIPT)
            return true;
    }
    return false;
}

// The application is the assembly that follows `dotnet` or `dotnet exec`, or else the apphost.
static struct error *check_application(struct arena *arena, const words *command)
{
    uint32_t index = command->count > 1 && strcmp(command->items[1], "exec") == 0 ? 2 : 1;
    if (strcmp(basename(command->items[0]), "dotnet") != 0)
        return check_version(arena, command->items[0]);
    if (index >= command->count || !search(command->items[index], "^([^-].*)\\.dll$"))
        return NULL;
    const char *assembly = command->items[index];
    if (access(assembly, R_OK) != 0)
        return error_create("%s: %s", assembly, strerror(errno));
    if (classify(assembly) != FILE_ASSEMBLY)
        return error_create("%s is not a .NET assembly", assembly);
    return check_version(arena, assembly);
}

static struct error *find_program(struct arena *arena, const char *name, const char **path)
{
    *path = classify(name) == FILE_ASSEMBLY ? name : find_executable(arena, name);
    if (!*path && strcmp(name, "dotnet") == 0)
        *path = find_dotnet(arena);
    if (!*path)
        *path = find_executable(arena, arena_format(arena, "./%s", name));
    if (*path)
        return NULL;
    if (access(name, F_OK) == 0)
        return error_create("%s is neither a .NET assembly nor an executable", name);
    return error_create("%s: no such file or command", name);
}

struct error *program_identify(struct arena *arena, const words *command, struct program *program)
{
    *program = (struct program){0};
    if (command->count == 0)
        return error_create("no program is given: end the command with '-- dotnet app.dll'");
    const char *path;
    TRY(find_program(arena, command->items[0], &path));
    enum file_kind kind = classify(path);
    if (kind == FILE_ASSEMBLY) {
        TRY(add_host(arena, path, program));
        kind = classify(program->command.items[0]);
        if (kind == FILE_SCRIPT) {
            const char *host = program->command.items[--program->command.count];
            add_interpreter(arena, host, program);
            words_add(arena, &program->command, host);
        }
    } else if (kind == FILE_SCRIPT) {
        add_interpreter(arena, path, program);
    }
    words_add(arena, &program->command, path);
    words_extend(arena, &program->command, &(words){command->items + 1, command->count - 1});
    switch (kind) {
    case FILE_CORECLR_HOST:
        program->runtime = LAUNCH_CORECLR;
        return check_application(arena, &program->command);
    case FILE_MONO_HOST:
        program->runtime = LAUNCH_MONO;
        return NULL;
    case FILE_NATIVE_AOT:
        return error_create("%s is Native AOT and has no JIT: plain GDB debugs it", path);
    case FILE_FOREIGN_CODE:
        return error_create("%s is not for x86-64, the only processor that jitlens supports", path);
    default:
        if (kind == FILE_SCRIPT || wraps_a_host(arena, command))
            return NULL;
        return error_create("%s is not a .NET program", path);
    }
}
