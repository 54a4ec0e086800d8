#include "jit/base/proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool proc_find(pid_t process, const char *file, char separator, const char *key,
               char value[static PATH_MAX])
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "/proc/%d/%s", process, file);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return false;
    char *entry = NULL;
    size_t capacity = 0;
    bool is_found = false;
    while (!is_found && getdelim(&entry, &capacity, separator, stream) > 0)
        is_found = strncmp(entry, key, strlen(key)) == 0;
    if (is_found)
        snprintf(value, PATH_MAX, "%s", entry + strlen(key));
    free(entry);
    fclose(stream);
    return is_found;
}
