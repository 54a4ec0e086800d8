#include <inttypes.h>

#include "plugin/analysis/profile/report.h"

static double share(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void write_summary(const struct profile *profile, struct writer *text)
{
    double sampled = profile_milliseconds(profile, profile->root.time.total);
    double used = (double)profile->cpu_nanoseconds / 1e6;
    writer_format(text,
                  "%" PRIu64 " samples stand for %.0f ms of CPU time, out of %.0f ms; %" PRIu64
                  " dropped, %" PRIu64 " cut short.\n",
                  profile->samples, sampled, used > sampled ? used : sampled, profile->dropped,
                  profile->cut_short);
    if (profile->clock_refusal)
        writer_format(text, "Samples came only at the kernel's ticks (perf_event_open: %s).\n",
                      strerror(profile->clock_refusal));
    if (profile->ambiguous)
        writer_format(
            text, "%.1f%% may belong to a method inlined into the one that it is counted for.\n",
            profile_percent(profile, profile->ambiguous));
    if (profile->merged)
        writer_format(
            text, "%" PRIu64 " samples came after the tables were full, and lack some detail.\n",
            profile->merged);
}

static void write_tally(const struct profile *profile, struct tally tally, struct writer *text)
{
    writer_format(text, "%6.1f%% %6.1f%%  ", profile_percent(profile, tally.self),
                  profile_percent(profile, tally.total));
}

static void write_position(struct source_position position, struct writer *text)
{
    const char *name = position.file ?: "?";
    for (const char *separator; (separator = strpbrk(name, "/\\"));)
        name = separator + 1;
    writer_format(text, "%s:%" PRIu32, name, position.line);
}

static void write_method(const struct profile *profile, const struct profile_method *method,
                         struct writer *text)
{
    write_tally(profile, method->time, text);
    if (method->inlined.total)
        writer_format(text, "%6.0f%%  ", share(method->inlined.total, method->time.total));
    else
        writer_format(text, "%9s", "");
    writer_format(text, "%s\n", method->label);
    for (const struct profile_call *call = NULL; (call = ranking_next_caller(method, call));) {
        const char *how = call->inlined.total == 0                  ? "called by"
                          : call->inlined.total == call->time.total ? "inlined into"
                                                                    : "partly inlined into";
        writer_format(text, "%27s%4.0f%% %s %s\n", "", share(call->time.total, method->time.total),
                      how, call->caller->label);
    }
}

static void write_methods(const struct ranking *ranking, uint32_t rows, struct writer *text)
{
    static const char heading[] = "\n%s\n   self   total  inlined  method, and its callers\n";
    writer_format(text, heading, "Methods by their own time");
    AUTO_MAP struct map shown = {0};
    for (uint32_t index = 0; index < ranking->methods_by_self.count && index < rows; index++) {
        const struct profile_method *method = ranking->methods_by_self.items[index];
        if (method->time.self == 0)
            break;
        write_method(ranking->profile, method, text);
        text->failed |= !map_insert(&shown, (uintptr_t)method);
    }
    // Native frames with no time of their own are mostly those that start each thread.
    uint32_t written = 0;
    for (uint32_t index = 0; index < ranking->methods_by_total.count && written < rows; index++) {
        const struct profile_method *method = ranking->methods_by_total.items[index];
        if (method->code != CODE_MANAGED || map_find(&shown, (uintptr_t)method))
            continue;
        if (written++ == 0)
            writer_format(text, heading, "Other managed methods, by total time");
        write_method(ranking->profile, method, text);
    }
}

static void write_lines(const struct ranking *ranking, uint32_t rows, struct writer *text)
{
    for (uint32_t index = 0; index < ranking->lines.count && index < rows; index++) {
        const struct profile_line *line = ranking->lines.items[index];
        if (line->time.self == 0)
            break;
        if (index == 0)
            writer_text(text, "\nSource lines\n   self   total  line\n");
        write_tally(ranking->profile, line->time, text);
        write_position(line->position, text);
        writer_format(text, " in %s\n", line->method->label);
    }
}

static void write_refusals(const struct ranking *ranking, uint32_t rows, struct writer *text)
{
    for (uint32_t index = 0; index < ranking->refusals.count && index < rows; index++) {
        const struct profile_refusal *refusal = ranking->refusals.items[index];
        if (refusal->time.self == 0)
            break;
        if (index == 0)
            writer_text(text, "\nCalls that were not inlined\n   self   total  call, and why\n");
        write_tally(ranking->profile, refusal->time, text);
        writer_format(text, "%s -> %s", refusal->caller->label, refusal->callee->label);
        if (refusal->position.line) {
            writer_text(text, " at ");
            write_position(refusal->position, text);
        }
        writer_format(text, "\n%19s%s", "", refusal->reason);
        if (refusal->cause || refusal->reason_is_derived)
            writer_format(text, " (%s)", refusal->cause ?: "derived");
        writer_text(text, "\n");
    }
}

void profile_write_text(const struct ranking *ranking, uint32_t rows, struct writer *text)
{
    write_summary(ranking->profile, text);
    if (ranking->profile->samples == 0)
        return;
    write_methods(ranking, rows, text);
    write_lines(ranking, rows, text);
    write_refusals(ranking, rows, text);
}
