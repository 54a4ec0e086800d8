#include "plugin/analysis/profile/report.h"

static void write_time(struct json *json, const char *key, const struct profile *profile,
                       uint64_t periods)
{
    json_double(json, key, profile_milliseconds(profile, periods));
}

static void write_tally(struct json *json, const struct profile *profile, struct tally tally)
{
    write_time(json, "self_ms", profile, tally.self);
    write_time(json, "total_ms", profile, tally.total);
}

static void write_position(struct json *json, struct source_position position)
{
    json_string(json, "file", position.file);
    json_nonzero(json, "line", position.line);
}

static void write_method(struct json *json, const struct profile *profile,
                         const struct profile_method *method)
{
    static const char *const code_names[] = {"managed", "stub", "native"};
    json_begin_object(json, NULL);
    json_string(json, "name", method->name);
    json_string(json, "type", method->type);
    json_string(json, "display", method->label);
    json_string(json, "code", code_names[method->code]);
    write_tally(json, profile, method->time);
    write_time(json, "inlined_self_ms", profile, method->inlined.self);
    write_time(json, "inlined_total_ms", profile, method->inlined.total);
    json_begin_array(json, "callers");
    for (const struct profile_call *call = NULL; (call = ranking_next_caller(method, call));) {
        json_begin_object(json, NULL);
        json_string(json, "display", call->caller->label);
        write_tally(json, profile, call->time);
        write_time(json, "inlined_total_ms", profile, call->inlined.total);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_line(struct json *json, const struct profile *profile,
                       const struct profile_line *line)
{
    json_begin_object(json, NULL);
    write_position(json, line->position);
    json_string(json, "method", line->method->label);
    write_tally(json, profile, line->time);
    json_end_object(json);
}

static void write_refusal(struct json *json, const struct profile *profile,
                          const struct profile_refusal *refusal)
{
    json_begin_object(json, NULL);
    json_string(json, "caller", refusal->caller->label);
    json_string(json, "callee", refusal->callee->label);
    write_position(json, refusal->position);
    json_string(json, "reason", refusal->reason);
    json_bool(json, "reason_is_derived", refusal->reason_is_derived);
    json_string(json, "cause", refusal->cause);
    write_tally(json, profile, refusal->time);
    json_end_object(json);
}

void profile_write_json(const struct ranking *ranking, struct json *json)
{
    const struct profile *profile = ranking->profile;
    json_begin_object(json, NULL);
    json_unsigned(json, "format", 1);
    write_time(json, "period_ms", profile, 1);
    write_time(json, "sampled_ms", profile, profile->root.time.total);
    json_double(json, "cpu_ms", (double)profile->cpu_nanoseconds / 1e6);
    write_time(json, "ambiguous_ms", profile, profile->ambiguous);
    json_unsigned(json, "samples", profile->samples);
    json_unsigned(json, "dropped", profile->dropped);
    json_unsigned(json, "cut_short", profile->cut_short);
    json_unsigned(json, "merged", profile->merged);
    json_bool(json, "ticks_only", profile->clock_refusal != 0);
    json_begin_array(json, "methods");
    for (uint32_t index = 0; index < ranking->methods_by_self.count; index++)
        write_method(json, profile, ranking->methods_by_self.items[index]);
    json_end_array(json);
    json_begin_array(json, "lines");
    for (uint32_t index = 0; index < ranking->lines.count; index++)
        write_line(json, profile, ranking->lines.items[index]);
    json_end_array(json);
    json_begin_array(json, "not_inlined");
    for (uint32_t index = 0; index < ranking->refusals.count; index++)
        write_refusal(json, profile, ranking->refusals.items[index]);
    json_end_array(json);
    json_end_object(json);
}
