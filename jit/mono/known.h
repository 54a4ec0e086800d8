// What the adapter knows of Mono's methods and images, by their handles. Any thread may call these.
#pragma once

#include "jit/mono/images.h"
#include "jit/record/record.h"

struct known_method {
    struct method method;
    MonoMethod *handle;
    const struct image *image; // NULL for a wrapper or a dynamic method
    bool is_generated;         // Mono made it, and may free it with any image that it mentions
    struct known_method *next_retired;
};

static inline const struct known_method *known_of(const struct inline_node *node)
{
    return (const struct known_method *)node->method;
}

// The results of these two stay valid until the end of the enclosing USING_KNOWN scope.
struct error *known_image(MonoImage *handle, const struct image **image);
struct error *known_method(MonoMethod *handle, const struct known_method **method);

bool known_enter(void);
void known_leave(const bool *entered);
#define USING_KNOWN __attribute__((cleanup(known_leave))) const bool entered_known = known_enter()

// Mono is freeing a dynamic method, whose records go with it, or an image.
void known_forget_method(MonoMethod *handle);
void known_forget_image(MonoImage *handle);

// Changes whenever an image goes, after which Mono may reuse the address of any class.
uint64_t known_generation(void);

// An id for a method that has no handle.
uint64_t known_new_id(void);
