// A store of one chunk as a file: its header up to the control block, and then the chunk.
#pragma once

#include "plugin/target/target.h"

#define IMAGE_HEADER_SIZE offsetof(struct store_header, control)

// The image, which must outlive the target, stands at the addresses that its header names.
struct error *store_image_open(const struct bytes *image, struct target **target);
