// Writes JSON on one line. This is how every analysis hands over its result: the launcher prints
// the text, and the extension gives it to Python as dictionaries and lists.
//
// `key` names the member of an object; it is NULL in an array and for the outermost value. A zeroed
// `struct json` is empty and ready. As with any writer, check `text.failed` once, at the end.
#pragma once

#include <uchar.h>

#include "jit/base/writer.h"

struct json {
    struct writer text;
    bool needs_comma;
};

void json_deinit(struct json *json);
#define AUTO_JSON __attribute__((cleanup(json_deinit)))

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

void json_null(struct json *json, const char *key);
void json_bool(struct json *json, const char *key, bool value);
void json_unsigned(struct json *json, const char *key, uint64_t value);
void json_signed(struct json *json, const char *key, int64_t value);

// Unknown values are null: a NULL string, a number that is not finite, a line of zero.
void json_string(struct json *json, const char *key, const char *text);
void json_double(struct json *json, const char *key, double value);
void json_nonzero(struct json *json, const char *key, uint64_t value);

// A managed string, which may hold NULs and halves of surrogate pairs.
void json_utf16(struct json *json, const char *key, const char16_t *text, size_t length);
