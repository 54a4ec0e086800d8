#include "tests/unit/store_image.h"

static uint64_t field_of(struct bytes image, size_t offset)
{
    struct reader reader = reader_at(image, offset);
    return reader_u64(&reader);
}

static bool read_image(void *context, uint64_t address, void *buffer, size_t size)
{
    struct bytes image = *(const struct bytes *)context;
    uint64_t offset = address - field_of(image, offsetof(struct store_header, identity.address));
    if (offset >= IMAGE_HEADER_SIZE)
        offset = IMAGE_HEADER_SIZE + address -
                 field_of(image, offsetof(struct store_header, first_chunk));
    struct reader reader = reader_at(image, offset);
    struct bytes bytes = reader_bytes(&reader, size);
    if (bytes.data)
        memcpy(buffer, bytes.data, size);
    return !reader.failed;
}

struct error *store_image_open(const struct bytes *image, struct target **target)
{
    TRY(target_create((struct target_memory){read_image, NULL, (void *)image},
                      field_of(*image, offsetof(struct store_header, identity.address)), target));
    return target_refresh(*target);
}
