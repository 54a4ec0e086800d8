// Errors are returned values: NULL is success, anything else belongs to the caller.
#pragma once

struct error {
    const char *message; // one line that names the cause
};

// Needs no allocation, and may be passed to `error_destroy` like any other.
extern struct error error_no_memory;

struct error *error_create(const char *format, ...)
    __attribute__((format(printf, 1, 2), returns_nonnull));
void error_destroy(struct error *error);

// Returns from the calling function if `expression` gives an error.
#define TRY(expression)                                                                            \
    do {                                                                                           \
        struct error *tried = (expression);                                                        \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)
