#include "jit/base/writer.h"

#include <stdarg.h>
#include <stdio.h>

#include "jit/base/memory.h"

enum {
    FIRST_CAPACITY = 256,
    LEB_MORE = 0x80,
    LEB_SIGN = 0x40,
};

void writer_deinit(struct writer *writer)
{
    if (!writer->is_in_room)
        memory_free(writer->data);
    *writer = (struct writer){0};
}

void writer_clear(struct writer *writer)
{
    writer->size = 0;
    writer->failed = false;
}

bool writer_grow(struct writer *writer, size_t extra)
{
    if (writer->failed)
        return false;
    size_t capacity = writer->capacity ? writer->capacity * 2 : FIRST_CAPACITY;
    if (capacity - writer->size < extra)
        capacity = writer->size + extra;
    uint8_t *block = writer->is_in_room ? NULL : writer->data;
    uint8_t *data = extra <= PTRDIFF_MAX / 2 ? memory_resize(block, capacity) : NULL;
    if (!data) {
        writer->failed = true;
        return false;
    }
    if (writer->is_in_room)
        memcpy(data, writer->data, writer->size);
    writer->is_in_room = false;
    writer->data = data;
    writer->capacity = capacity;
    return true;
}

uint8_t *uleb_store_long(uint8_t *next, uint64_t value)
{
    for (; value >= LEB_MORE; value >>= LEB_BITS)
        *next++ = (uint8_t)(value | LEB_MORE);
    *next++ = (uint8_t)value;
    return next;
}

void writer_sleb(struct writer *writer, int64_t value)
{
    for (; value >= LEB_SIGN || value < -LEB_SIGN; value >>= LEB_BITS)
        writer_u8(writer, (uint8_t)(value | LEB_MORE));
    writer_u8(writer, (uint8_t)(value & ~LEB_MORE));
}

void writer_patch_u32(struct writer *writer, size_t offset, uint32_t value)
{
    if (!writer->failed && offset + sizeof(value) <= writer->size)
        memcpy(writer->data + offset, &value, sizeof(value));
}

void writer_string(struct writer *writer, const char *text)
{
    writer_bytes(writer, text, strlen(text) + 1);
}

void writer_text(struct writer *writer, const char *text)
{
    writer_bytes(writer, text, strlen(text));
}

void writer_format(struct writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    if (!writer_reserve(writer, size))
        return;
    va_start(arguments, format);
    writer->size += (size_t)vsnprintf((char *)writer->data + writer->size, size, format, arguments);
    va_end(arguments);
}

const char *writer_as_string(struct writer *writer)
{
    writer_u8(writer, 0);
    if (writer->failed)
        return NULL;
    writer->size--;
    return (const char *)writer->data;
}
