// The forms in which a profile is shown. Check the writer's `failed` afterwards.
#pragma once

#include "plugin/analysis/profile/ranking.h"

enum {
    DEFAULT_REPORT_ROWS = 20
};

// At most `rows` in each section.
void profile_write_text(const struct ranking *ranking, uint32_t rows, struct writer *text);
void profile_write_json(const struct ranking *ranking, struct json *json);

// A line for each stack, as flamegraph.pl, speedscope and others read it.
struct error *profile_write_folded(const struct profile *profile, struct writer *text);

// An SVG document that needs no other file.
struct error *profile_write_flame_graph(const struct profile *profile, const char *title,
                                        struct writer *text);
