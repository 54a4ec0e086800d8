// Redirects the calls that one loaded ELF object makes to the C library.
#pragma once

#include <stddef.h>

#include "jit/base/error.h"

struct redirection {
    const char *name;
    void *replacement;
};

// `anchor` is any address in the object. A name that it does not import is passed over.
struct error *imports_redirect(const void *anchor, const struct redirection *redirections,
                               size_t count);
