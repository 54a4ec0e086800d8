#include "jit/agent/patterns.h"

#include <stdlib.h>
#include <sys/param.h>

#include "jit/record/pattern.h"

#define DECIMAL 10

enum {
    LONGEST_VANISHED_COPY = 32, // lines
};

struct line_location {
    const char *file; // its last part, which does not end in a NUL
    size_t file_length;
    uint32_t line;
};

bool location_is_line(const char *location)
{
    const char *colon = strrchr(location, ':');
    return colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")];
}

static struct line_location parse_line(const char *location)
{
    const char *colon = strrchr(location, ':');
    const char *file = colon;
    while (file > location && !strchr("/\\", file[-1]))
        file--;
    return (struct line_location){file, (size_t)(colon - file), strtoul(colon + 1, NULL, DECIMAL)};
}

static bool is_in_file(const char *file, struct line_location wanted)
{
    size_t length = file ? strlen(file) : 0;
    if (!file || length < wanted.file_length)
        return false;
    const char *name = file + length - wanted.file_length;
    return memcmp(name, wanted.file, wanted.file_length) == 0 &&
           (name == file || !*name || strchr("/\\", name[-1]));
}

uint32_t location_line_in(const char *location, const char *file)
{
    struct line_location wanted = parse_line(location);
    return is_in_file(file, wanted) ? wanted.line : 0;
}

// GDB moves a breakpoint on a line without code to the next that has some.
static bool position_is_at_or_after(struct source_position position, uint32_t opening_line,
                                    struct line_location wanted)
{
    if (!position.line || position.line < wanted.line)
        return false;
    if (wanted.line && position.line != wanted.line && opening_line > wanted.line + SIGNATURE_LINES)
        return false;
    return is_in_file(position.file, wanted);
}

// The record has only the first line of a copy that left no code. A line takes a byte or more.
static bool may_reach_line(const struct inline_node *node, struct line_location wanted)
{
    struct source_position last = node->opening;
    last.line += MIN(node->method->il_size, LONGEST_VANISHED_COPY);
    return wanted.line && position_is_at_or_after(last, node->opening.line, wanted);
}

static bool is_at_or_after(const struct record *record, struct place place,
                           struct line_location wanted)
{
    return position_is_at_or_after(place.position, record->nodes[place.node].opening.line, wanted);
}

static bool holds_line(const struct record *record, struct line_location wanted)
{
    for (uint32_t index = 0; index < record->span_count; index++) {
        if (is_at_or_after(record, record->spans[index].shown, wanted))
            return true;
    }
    for (uint32_t index = 1; index < record->node_count; index++) {
        const struct inline_node *node = &record->nodes[index];
        if (is_at_or_after(record, node->call_site, wanted) || may_reach_line(node, wanted))
            return true;
    }
    return false;
}

bool location_matches(const char *location, const struct record *record)
{
    if (location_is_line(location))
        return holds_line(record, parse_line(location));
    for (uint32_t index = 0; index < record->node_count; index++) {
        if (pattern_matches(location, record->nodes[index].method))
            return true;
    }
    return false;
}

bool patterns_match(struct bytes patterns, const struct record *record)
{
    for (struct reader reader = reader_at(patterns, 0); reader_remaining(&reader);) {
        if (location_matches(reader_string(&reader), record))
            return true;
    }
    return false;
}

bool location_holds_place(const char *location, const struct record *record, struct place place)
{
    return is_at_or_after(record, place, parse_line(location));
}

bool location_matches_definition(const char *location, const struct method *method,
                                 struct sequence_points points)
{
    if (!location_is_line(location))
        return pattern_matches_definition(location, method);
    struct line_location wanted = parse_line(location);
    uint32_t opening_line = sequence_points_find(points, 0).line;
    for (uint32_t index = 0; wanted.line && index < points.count; index++) {
        if (position_is_at_or_after(points.items[index].position, opening_line, wanted))
            return true;
    }
    return false;
}

bool patterns_match_definition(struct bytes patterns, const struct method *method,
                               struct sequence_points points)
{
    for (struct reader reader = reader_at(patterns, 0); reader_remaining(&reader);) {
        if (location_matches_definition(reader_string(&reader), method, points))
            return true;
    }
    return false;
}
