#include "plugin/analysis/profile/profile.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <xxhash.h>

#include "jit/base/memory.h"
#include "plugin/analysis/profile/refusal.h"

struct addition {
    struct profile *profile;
    const struct profile_sample *sample;
    bool is_merged;
};

void profile_deinit(struct profile *profile)
{
    struct map *maps[] = {&profile->methods,     &profile->overloads, &profile->calls,
                          &profile->lines,       &profile->refusals,  &profile->nodes,
                          &profile->instructions};
    for (size_t index = 0; index < COUNT_OF(maps); index++)
        map_deinit(maps[index]);
    arena_deinit(&profile->arena);
    *profile = (struct profile){0};
}

double profile_milliseconds(const struct profile *profile, uint64_t periods)
{
    return (double)periods * (double)profile->period_nanoseconds / 1e6;
}

double profile_percent(const struct profile *profile, uint64_t periods)
{
    return periods ? 100.0 * (double)periods / (double)profile->root.time.total : 0;
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), seed) : seed;
}

static uint64_t hash_parts(const void *first, const void *second, uint64_t number)
{
    const uint64_t parts[] = {(uintptr_t)first, (uintptr_t)second, number};
    return XXH3_64bits(parts, sizeof(parts));
}

// NULL when the table is full.
static struct map_entry *find_entry(struct addition *addition, struct map *table, uint64_t key)
{
    struct map_entry *entry = map_find(table, key);
    if (!entry && table->count < PROFILE_TABLE_LIMIT)
        entry = map_insert(table, key);
    addition->is_merged |= !entry;
    return entry;
}

// A new row is zeroed.
static void *find_row(struct addition *addition, struct map *table, uint64_t hash, size_t size)
{
    const struct map_entry *known = map_find(table, hash | 1);
    if (known)
        return known->pointer;
    void *row = table->count < PROFILE_TABLE_LIMIT
                    ? arena_allocate(&addition->profile->arena, 1, size)
                    : NULL;
    struct map_entry *entry = find_entry(addition, table, hash | 1);
    return entry ? entry->pointer = row : NULL;
}

// A native symbol or a file's name may hold anything.
static const char *keep_text(struct addition *addition, const char *text)
{
    char *copy = text ? arena_copy_string(&addition->profile->arena, text) : NULL;
    for (char *next = copy; next && *next; next++) {
        if (iscntrl((unsigned char)*next))
            *next = '?';
    }
    return copy;
}

// The C++ library's demangler is borrowed if it is there, as it is wherever CoreCLR is.
static const char *keep_demangled(struct addition *addition, const char *name)
{
    void *library = strncmp(name, "_Z", 2) == 0 ? dlopen("libstdc++.so.6", RTLD_LAZY) : NULL;
    char *(*demangle)(const char *, char *, size_t *, int *) =
        library ? dlsym(library, "__cxa_demangle") : NULL;
    char *demangled = demangle ? demangle(name, NULL, NULL, &(int){0}) : NULL;
    const char *kept = keep_text(addition, demangled ?: name);
    free(demangled);
    return kept;
}

static struct source_position keep_position(struct addition *addition, struct source_position place)
{
    return (struct source_position){keep_text(addition, place.file), place.line};
}

static void count(const struct addition *addition, struct tally *tally, bool is_self)
{
    if (is_self)
        tally->self += addition->sample->periods;
    if (tally->last_sample != addition->profile->samples)
        tally->total += addition->sample->periods;
    tally->last_sample = addition->profile->samples;
}

static void tell_overloads_apart(struct addition *addition, struct profile_method *method)
{
    struct profile *profile = addition->profile;
    struct map_entry *first =
        find_entry(addition, &profile->overloads, hash_text(method->display, 0) | 1);
    if (first && !first->pointer) {
        first->pointer = method;
    } else if (first) {
        struct profile_method *both[] = {first->pointer, method};
        for (size_t index = 0; index < COUNT_OF(both); index++)
            both[index]->label = arena_format(&profile->arena, "%s%s", both[index]->display,
                                              both[index]->parameters ?: "");
    }
}

static struct profile_method *find_method(struct addition *addition, const struct method *method,
                                          const char *native_name)
{
    const char *display = method ? method->display : native_name;
    uint64_t hash = hash_text(display, hash_text(method ? method->parameters : NULL, 0));
    struct profile_method *row =
        find_row(addition, &addition->profile->methods, hash, sizeof(*row));
    if (!row || row->label)
        return row;
    row->label = row->name = row->display =
        method ? keep_text(addition, display) : keep_demangled(addition, display);
    row->code = display[0] == '[' ? CODE_STUB : CODE_NATIVE;
    if (method) {
        row->code = method->flags & METHOD_STUB ? CODE_STUB : CODE_MANAGED;
        row->name = keep_text(addition, method->name);
        row->type = keep_text(addition, method->type);
        row->parameters = keep_text(addition, method->parameters);
    }
    tell_overloads_apart(addition, row);
    return row;
}

static void count_call(struct addition *addition, const struct profile_method *caller,
                       struct profile_method *callee, enum frame_kind kind, bool is_self)
{
    struct profile_call *call =
        find_row(addition, &addition->profile->calls, hash_parts(caller, callee, 0), sizeof(*call));
    if (!call)
        return;
    if (!call->caller) {
        *call = (struct profile_call){.caller = caller, .next = callee->callers};
        callee->callers = call;
    }
    count(addition, &call->time, is_self);
    if (kind == FRAME_INLINED)
        count(addition, &call->inlined, is_self);
}

static void count_line(struct addition *addition, const struct profile_method *method,
                       struct source_position position, bool is_self)
{
    uint64_t hash = hash_text(position.file, hash_parts(method, NULL, position.line));
    struct profile_line *line = find_row(addition, &addition->profile->lines, hash, sizeof(*line));
    if (line && !line->method)
        *line = (struct profile_line){.method = method, keep_position(addition, position)};
    if (line)
        count(addition, &line->time, is_self);
}

// `frame` is the callee's, and its caller's follows it.
static void count_refusal(struct addition *addition, const struct logical_frame *frame,
                          const struct profile_method *caller, const struct profile_method *callee)
{
    if (frame->kind == FRAME_INLINED || callee->code != CODE_MANAGED ||
        caller->code != CODE_MANAGED || !frame[1].record)
        return;
    struct refusal refusal = refusal_find(&frame[1], frame->method);
    uint64_t hash = hash_text(refusal.reason, hash_parts(caller, callee, frame[1].position.line));
    struct profile_refusal *row =
        find_row(addition, &addition->profile->refusals, hash, sizeof(*row));
    if (!row)
        return;
    if (!row->callee)
        *row = (struct profile_refusal){.caller = caller,
                                        .callee = callee,
                                        .position = keep_position(addition, frame[1].position),
                                        .reason = keep_text(addition, refusal.reason),
                                        .reason_is_derived = refusal.is_derived,
                                        .decision = refusal.decision};
    count(addition, &row->time, frame->kind == FRAME_PHYSICAL && frame->physical_index == 0);
}

static struct profile_node *find_child(struct addition *addition, struct profile_node *parent,
                                       const struct profile_method *method, enum frame_kind kind)
{
    struct profile_node *node = find_row(addition, &addition->profile->nodes,
                                         hash_parts(parent, method, kind), sizeof(*node));
    if (node && !node->method) {
        *node = (struct profile_node){.method = method, kind, .sibling = parent->first_child};
        parent->first_child = node;
    }
    return node;
}

static const char *native_name_of(const struct profile_sample *sample, uint32_t index)
{
    const struct logical_frame *frame = &sample->stack.frames[index];
    return frame->method ? NULL : sample->native_names[frame->physical_index];
}

// A run of frames of one library that has no symbols is shown as one frame.
static bool repeats_callee(const struct profile_sample *sample, uint32_t index)
{
    const char *name = native_name_of(sample, index);
    const char *callee = index > 0 ? native_name_of(sample, index - 1) : NULL;
    return name && callee && strcmp(name, callee) == 0;
}

static struct error *add_sample(void *context)
{
    struct addition *addition = context;
    struct profile *profile = addition->profile;
    const struct profile_sample *sample = addition->sample;
    const struct logical_frame *frames = sample->stack.frames;
    uint32_t first_line = 0;
    while (first_line < sample->stack.count && frames[first_line].position.line == 0)
        first_line++;

    uint32_t first_managed = 0;
    while (first_managed < sample->stack.count && !frames[first_managed].method)
        first_managed++;

    struct profile_node *node = &profile->root;
    bool is_tree_full = false;
    const struct profile_method *caller = NULL;
    count(addition, &node->time, false);
    for (uint32_t index = sample->stack.count; index-- > 0;) {
        const struct logical_frame *frame = &frames[index];
        if (repeats_callee(sample, index))
            continue;
        struct profile_method *method =
            find_method(addition, frame->method, native_name_of(sample, index));
        // "(library)" counts only above the managed code: every thread starts in the runtime's.
        bool counts =
            method && (frame->method || index < first_managed || method->display[0] != '(');
        if (counts) {
            count(addition, &method->time, index == 0);
            if (frame->kind == FRAME_INLINED)
                count(addition, &method->inlined, index == 0);
            if (frame->position.line)
                count_line(addition, method, frame->position, index == first_line);
        }
        if (counts && caller) {
            count_call(addition, caller, method, frame->kind, index == 0);
            count_refusal(addition, frame, caller, method);
        }
        struct profile_node *child =
            method && !is_tree_full ? find_child(addition, node, method, frame->kind) : NULL;
        is_tree_full = !child;
        node = child ?: node;
        count(addition, &node->time, false);
        caller = method;
    }
    count(addition, &node->time, true);
    return NULL;
}

struct error *profile_add(struct profile *profile, const struct profile_sample *sample)
{
    struct addition addition = {profile, sample};
    profile->samples++;
    profile->cut_short += !sample->is_complete;
    TRY(arena_guard(&profile->arena, add_sample, &addition));
    const struct logical_frame *innermost = sample->stack.frames;
    if (innermost->is_ambiguous &&
        (innermost->candidate_count > 0 || innermost->has_other_candidates))
        profile->ambiguous += sample->periods;
    struct map_entry *instruction =
        innermost->record ? find_entry(&addition, &profile->instructions, sample->pc) : NULL;
    if (instruction)
        instruction->value += sample->periods;
    profile->merged += addition.is_merged;
    return NULL;
}
