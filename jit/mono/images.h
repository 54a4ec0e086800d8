// Mono's images as modules, each opened when one of its methods or types is first mentioned.
#pragma once

#include "jit/metadata/assembly.h"
#include "jit/mono/api.h"

struct image {
    struct module module;
    struct assembly assembly; // empty for an image that Reflection.Emit builds
    struct arena arena;
};

struct error *image_open(MonoImage *handle, struct image **image);
void image_destroy(struct image *image);
