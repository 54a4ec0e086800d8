// Finds jitlens's own files, and the programs that it starts. The arena must be under a guard.
#pragma once

#include "jit/base/arena.h"

#define LIBRARY_FILE "lib/jitlens/libjitlens.so"
#define PLUGIN_FILE "share/jitlens/jitlens.py"

// The absolute path of a file of the installation that this launcher belongs to.
struct error *find_own_file(struct arena *arena, const char *name, const char **path);

// Searches as a shell does; NULL when nothing executable is found.
const char *find_executable(struct arena *arena, const char *name);

// Searches DOTNET_ROOT, PATH and the usual places of an installation for one user.
const char *find_dotnet(struct arena *arena);
