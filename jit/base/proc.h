// What /proc tells of a process.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

// Finds the first entry of /proc/PID/FILE that starts with `key`, and copies the rest of it.
bool proc_find(pid_t process, const char *file, char separator, const char *key,
               char value[static PATH_MAX]);
