#include "plugin/analysis/compare/samples.h"

#include <string.h>
#include <xxhash.h>

#include "jit/base/memory.h"

struct addition {
    struct samples *samples;
    struct sample given;
};

void samples_deinit(struct samples *samples)
{
    arena_deinit(&samples->arena);
    arena_deinit(&samples->scratch);
    *samples = (struct samples){0};
}

bool frame_is_own(const struct logical_frame *frame)
{
    return frame->method->module && !frame->method->module->is_framework;
}

static uint64_t mix_number(uint64_t hash, uint64_t number)
{
    return XXH64(&number, sizeof(number), hash);
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return XXH64(text, strlen(text), hash);
}

uint64_t sample_key(const struct sample *sample, enum stack_key key)
{
    uint64_t hash = mix_text(0, sample->location);
    for (uint32_t depth = 0; depth < sample->stack.count; depth++) {
        const struct logical_frame *frame = &sample->stack.frames[depth];
        if (key == KEY_OWN_FRAMES && !frame_is_own(frame))
            continue;
        hash = mix_number(mix_number(hash, frame->method->id), frame->position.line);
        if (key == KEY_SHAPE)
            hash = mix_number(mix_number(hash, frame->kind), frame->is_ambiguous);
    }
    return hash | 1;
}

static const struct method *keep_method(struct samples *samples, const struct method *method)
{
    struct arena *arena = &samples->arena;
    struct map_entry *entry = map_insert(&samples->methods, method->id);
    if (entry->pointer)
        return entry->pointer;
    struct method *copy = arena_copy(arena, method, sizeof(*method));
    copy->name = arena_copy_string(arena, method->name);
    copy->type = arena_copy_string(arena, method->type);
    copy->display = arena_copy_string(arena, method->display);
    copy->parameters = arena_copy_string(arena, method->parameters);
    copy->id = mix_text(mix_text(method->token, method->type), method->name);
    if (method->module) {
        struct module *module = arena_copy(arena, method->module, sizeof(*module));
        module->name = arena_copy_string(arena, module->name);
        module->path = arena_copy_string(arena, module->path);
        copy->module = module;
        copy->id = mix_text(copy->id, module->name);
    }
    entry->pointer = copy;
    return copy;
}

// The JIT calls these to run a static constructor or to check a cast. Which it takes, and where, is
// its own choice.
static bool is_helper_of_jit(const struct method *method)
{
    static const char *const types[] = {
        "System.Runtime.CompilerServices.CastHelpers",
        "System.Runtime.CompilerServices.InitHelpers",
        "System.Runtime.CompilerServices.StaticsHelpers",
    };
    for (size_t index = 0; index < COUNT_OF(types); index++)
        if (strcmp(method->type, types[index]) == 0)
            return true;
    return false;
}

static bool has_il(const struct logical_frame *frame)
{
    return frame->method && !(frame->method->flags & (METHOD_STUB | METHOD_NATIVE)) &&
           !is_helper_of_jit(frame->method);
}

// The frames with IL, in `arena`, with lasting methods. The rest of each still points into the run.
static struct logical_frame *select_frames(struct samples *samples, struct arena *arena,
                                           struct frame_chain *chain)
{
    struct logical_frame *frames = ARENA_NEW(arena, struct logical_frame, chain->count);
    uint32_t count = 0;
    for (uint32_t depth = 0; frames && depth < chain->count; depth++) {
        if (has_il(&chain->frames[depth])) {
            frames[count] = chain->frames[depth];
            frames[count++].method = keep_method(samples, chain->frames[depth].method);
        }
    }
    *chain = (struct frame_chain){frames, count};
    return frames;
}

static struct frame_chain keep_chain(struct samples *samples, struct frame_chain chain)
{
    struct arena *arena = &samples->arena;
    struct logical_frame *frames = select_frames(samples, arena, &chain);
    for (struct logical_frame *frame = frames; frame < frames + chain.count; frame++) {
        if (frame->record)
            frame->record = arena_copy(arena, &(struct record){.tier = frame->record->tier},
                                       sizeof(struct record));
        frame->lines = arena_copy(arena, frame->lines, frame->line_count * sizeof(*frame->lines));
        if (frame->position.file)
            frame->position.file = arena_copy_string(arena, frame->position.file);
        struct frame_chain *candidates =
            ARENA_NEW(arena, struct frame_chain, frame->candidate_count);
        for (uint32_t index = 0; index < frame->candidate_count; index++)
            candidates[index] = keep_chain(samples, frame->candidates[index]);
        frame->candidates = candidates;
    }
    return chain;
}

static bool decision_removed(const struct record *record, const struct decision *decision,
                             const struct logical_frame *frame, const struct logical_frame *caller)
{
    if (decision->site.node == NO_NODE)
        return false;
    const struct method *site_method = record->nodes[decision->site.node].method;
    if (frame->kind == FRAME_TAIL)
        return decision->outcome == OUTCOME_TAIL_CALLED &&
               method_same_definition(site_method, frame->method);
    return decision->outcome == OUTCOME_INLINED && decision->callee && caller && caller->method &&
           method_same_definition(decision->callee, frame->method) &&
           method_same_definition(site_method, caller->method) &&
           decision->site.position.line == caller->position.line;
}

static const char *find_reason(struct arena *arena, struct frame_chain stack, uint32_t depth)
{
    const struct logical_frame *frame = &stack.frames[depth];
    const struct logical_frame *caller = depth + 1 < stack.count ? frame + 1 : NULL;
    const struct record *record = frame->kind == FRAME_PHYSICAL ? NULL : frame->record;
    for (uint32_t index = 0; record && index < record->decision_count; index++) {
        const struct decision *decision = &record->decisions[index];
        if (*decision->reason && decision_removed(record, decision, frame, caller))
            return arena_copy_string(arena, decision->reason);
    }
    return NULL;
}

static struct sample keep_sample(struct samples *samples, const struct sample *given)
{
    struct arena *arena = &samples->arena;
    struct sample sample = {
        .location = arena_copy_string(arena, given->location),
        .visible_depth = given->visible_depth,
        .stack = keep_chain(samples, given->stack),
        .reasons = ARENA_NEW(arena, const char *, given->stack.count),
    };
    if (given->exception_types)
        sample.exception_types = arena_copy_string(arena, given->exception_types);
    for (uint32_t depth = 0, kept = 0; depth < given->stack.count; depth++)
        if (has_il(&given->stack.frames[depth]))
            sample.reasons[kept++] = find_reason(arena, given->stack, depth);
    return sample;
}

static struct error *add(void *context)
{
    struct addition *addition = context;
    struct samples *samples = addition->samples;
    struct sample probe = addition->given;
    arena_reset(&samples->scratch);
    if (!select_frames(samples, &samples->scratch, &probe.stack))
        return &error_no_memory;
    struct map_entry *entry = map_insert(&samples->by_content, sample_key(&probe, KEY_SHAPE));
    if (!entry->value) {
        struct sample sample = keep_sample(samples, &addition->given);
        *ARRAY_PUSH(&samples->arena, &samples->list) = sample;
        entry->value = samples->list.count;
    }
    samples->list.items[entry->value - 1].count++;
    return NULL;
}

struct error *samples_add(struct samples *samples, const struct sample *stop)
{
    samples->by_content.arena = samples->methods.arena = &samples->arena;
    struct addition addition = {samples, *stop};
    return arena_guard(&samples->arena, add, &addition);
}
