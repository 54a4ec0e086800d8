#include "jit/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void close_indirect(const int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
}

static struct error *failure(const char *path)
{
    return error_create("cannot read %s: %s", path, strerror(errno));
}

static struct error *open_regular(const char *path, int *descriptor, size_t *size)
{
    struct stat status;
    *descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (*descriptor < 0 || fstat(*descriptor, &status) != 0)
        return failure(path);
    if (!S_ISREG(status.st_mode))
        return error_create("%s is not a regular file", path);
    *size = (size_t)status.st_size;
    return NULL;
}

struct error *file_read(const char *path, size_t size_limit, struct writer *content)
{
    AUTO_CLOSE int descriptor = -1;
    size_t remaining = 0;
    TRY(open_regular(path, &descriptor, &remaining));
    if (remaining > size_limit)
        return error_create("%s is larger than the limit of %zu bytes", path, size_limit);
    if (!writer_reserve(content, remaining))
        return &error_no_memory;
    while (remaining > 0) {
        ssize_t count =
            TEMP_FAILURE_RETRY(read(descriptor, content->data + content->size, remaining));
        if (count <= 0)
            return count < 0 ? failure(path) : NULL;
        content->size += (size_t)count;
        remaining -= (size_t)count;
    }
    return NULL;
}

struct error *file_map(const char *path, struct bytes *content)
{
    *content = (struct bytes){0};
    AUTO_CLOSE int descriptor = -1;
    size_t size = 0;
    TRY(open_regular(path, &descriptor, &size));
    void *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : NULL;
    if (data == MAP_FAILED)
        return failure(path);
    *content = (struct bytes){data, size};
    return NULL;
}

void file_unmap(struct bytes *content)
{
    if (content->data)
        munmap((void *)content->data, content->size);
    *content = (struct bytes){0};
}
