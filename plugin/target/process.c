#include "plugin/target/process.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>

static bool read_process(void *context, uint64_t address, void *buffer, size_t size)
{
    return process_vm_readv((pid_t)(intptr_t)context, &(struct iovec){buffer, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

struct target_memory process_memory(pid_t process)
{
    return (struct target_memory){.read = read_process, .context = (void *)(intptr_t)process};
}

static bool parse_mapping(char *line, struct mapping *mapping)
{
    char permissions[sizeof("rwxp")];
    int path_offset = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %n", &mapping->start,
               &mapping->end, permissions, &mapping->file_offset, &path_offset) != 4)
        return false;
    mapping->is_writable = permissions[1] == 'w';
    mapping->is_executable = permissions[2] == 'x';
    line[strcspn(line, "\n")] = '\0';
    mapping->path = line + path_offset;
    return true;
}

struct error *process_mappings(pid_t process, struct arena *arena, struct mapping_list *mappings)
{
    const char *path = arena_format(arena, "/proc/%d/maps", process);
    FILE *file = path ? fopen(path, "re") : NULL;
    if (!file)
        return error_create("cannot read the mappings of process %d: %s", process, strerror(errno));
    ARRAY(struct mapping) found = {0};
    char *line = NULL;
    size_t capacity = 0;
    bool has_memory = true;
    for (struct mapping mapping; has_memory && getline(&line, &capacity, file) > 0;) {
        if (!parse_mapping(line, &mapping))
            continue;
        mapping.path = arena_copy_string(arena, mapping.path);
        struct mapping *slot = mapping.path ? ARRAY_PUSH(arena, &found) : NULL;
        has_memory = slot != NULL;
        if (slot)
            *slot = mapping;
    }
    free(line);
    fclose(file);
    *mappings = (struct mapping_list){found.items, found.count};
    return has_memory ? NULL : &error_no_memory;
}

uint64_t process_find_store(pid_t process, struct mapping_list mappings)
{
    for (uint32_t index = 0; index < mappings.count; index++) {
        const struct mapping *mapping = &mappings.items[index];
        if (mapping->is_writable && !*mapping->path &&
            target_is_store(process_memory(process), mapping->start))
            return mapping->start;
    }
    return 0;
}

struct error *process_open_target(pid_t process, struct target **target)
{
    AUTO_ARENA struct arena arena = {0};
    struct mapping_list mappings = {0};
    TRY(process_mappings(process, &arena, &mappings));
    uint64_t address = process_find_store(process, mappings);
    if (!address)
        return error_create("process %d has not loaded jitlens, or may not be read", process);
    return target_create(process_memory(process), address, target);
}
