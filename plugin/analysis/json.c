#include "plugin/analysis/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define NUMBER_TEXT_SIZE 32
#define ASCII_DELETE 0x7f

void json_deinit(struct json *json)
{
    writer_deinit(&json->text);
}

static bool needs_escape(unsigned char byte)
{
    return byte < ' ' || byte == '"' || byte == '\\' || byte == ASCII_DELETE;
}

static void write_quoted(struct writer *writer, const char *text)
{
    writer_u8(writer, '"');
    while (*text) {
        size_t plain = 0;
        while (!needs_escape((unsigned char)text[plain]))
            plain++;
        writer_bytes(writer, text, plain);
        text += plain;
        if (*text) {
            char escape[sizeof("\\u0000")];
            (void)snprintf(escape, sizeof(escape), "\\u%04x", (unsigned char)*text++);
            writer_text(writer, escape);
        }
    }
    writer_u8(writer, '"');
}

static void write_value(struct json *json, const char *key, const char *literal)
{
    if (json->needs_comma)
        writer_u8(&json->text, ',');
    if (key) {
        write_quoted(&json->text, key);
        writer_u8(&json->text, ':');
    }
    writer_text(&json->text, literal);
    json->needs_comma = true;
}

void json_begin_object(struct json *json, const char *key)
{
    write_value(json, key, "{");
    json->needs_comma = false;
}

void json_end_object(struct json *json)
{
    writer_u8(&json->text, '}');
    json->needs_comma = true;
}

void json_begin_array(struct json *json, const char *key)
{
    write_value(json, key, "[");
    json->needs_comma = false;
}

void json_end_array(struct json *json)
{
    writer_u8(&json->text, ']');
    json->needs_comma = true;
}

void json_null(struct json *json, const char *key)
{
    write_value(json, key, "null");
}

void json_bool(struct json *json, const char *key, bool value)
{
    write_value(json, key, value ? "true" : "false");
}

void json_unsigned(struct json *json, const char *key, uint64_t value)
{
    char digits[NUMBER_TEXT_SIZE];
    (void)snprintf(digits, sizeof(digits), "%" PRIu64, value);
    write_value(json, key, digits);
}

void json_signed(struct json *json, const char *key, int64_t value)
{
    char digits[NUMBER_TEXT_SIZE];
    (void)snprintf(digits, sizeof(digits), "%" PRId64, value);
    write_value(json, key, digits);
}

void json_string(struct json *json, const char *key, const char *text)
{
    write_value(json, key, text ? "" : "null");
    if (text)
        write_quoted(&json->text, text);
}

void json_double(struct json *json, const char *key, double value)
{
    char digits[NUMBER_TEXT_SIZE];
    (void)snprintf(digits, sizeof(digits), "%.17g", value);
    write_value(json, key, isfinite(value) ? digits : "null");
}

void json_nonzero(struct json *json, const char *key, uint64_t value)
{
    if (value)
        json_unsigned(json, key, value);
    else
        json_null(json, key);
}

void json_utf16(struct json *json, const char *key, const char16_t *text, size_t length)
{
    write_value(json, key, "\"");
    for (size_t index = 0; index < length; index++)
        writer_format(&json->text, "\\u%04x", text[index]);
    writer_u8(&json->text, '"');
}
