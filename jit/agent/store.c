#include "jit/agent/store.h"

#include <stddef.h>
#include <xxhash.h>

uint32_t store_identity_checksum(const struct store_identity *identity)
{
    size_t start = offsetof(struct store_identity, runtime);
    return (uint32_t)XXH3_64bits((const char *)identity + start, sizeof(*identity) - start);
}
