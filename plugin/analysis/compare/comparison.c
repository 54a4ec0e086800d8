#include "plugin/analysis/compare/comparison.h"

#include "plugin/analysis/compare/frame_il.h"
#include "plugin/analysis/compare/pairing.h"

struct comparison {
    struct arena arena;
    struct json *json;
    const struct samples *unoptimized;
    const struct samples *optimized;
    bool counts_framework;
};

// In the order of the report.
enum loss {
    LOSS_OF_OWN_FRAME,
    LOSS_IN_FRAMEWORK,
    LOSS_NONE
};

struct stop {
    const struct pair *pair;
    const struct sample *sample; // either of the pair's
    struct fates fates;
    enum loss worst;
    uint32_t visible_depth;
};

static enum loss loss_at(const struct comparison *comparison, const struct stop *stop,
                         uint32_t depth)
{
    const struct fate *fate = &stop->fates.items[depth];
    if (!fate->is_lost || depth >= stop->visible_depth)
        return LOSS_NONE;
    if (frame_is_own(fate->frame))
        return LOSS_OF_OWN_FRAME;
    return comparison->counts_framework ? LOSS_IN_FRAMEWORK : LOSS_NONE;
}

// A method that ends by calling an inlined one keeps its frame today. Once the callee is no longer
// inlined, that call may become a tail call. The program's entry point never makes one.
static bool would_leave_by_tail_call(const struct comparison *comparison, const struct stop *stop,
                                     uint32_t depth)
{
    const struct fate *fate = &stop->fates.items[depth];
    if (depth == 0 || depth + 1 == stop->fates.count || depth >= stop->visible_depth ||
        loss_at(comparison, stop, depth - 1) != LOSS_OF_OWN_FRAME ||
        fate[-1].frame->kind != FRAME_INLINED || !frame_is_own(fate->frame) ||
        fate->frame->method->flags & METHOD_NO_INLINING)
        return false;
    return frame_returns_after_call(fate->frame);
}

// NoInlining is the one cure for both losses: the runtime lets no such method make a tail call.
static void write_fate(struct comparison *comparison, const struct stop *stop, uint32_t depth)
{
    struct json *json = comparison->json;
    const struct fate *fate = &stop->fates.items[depth];
    enum loss loss = loss_at(comparison, stop, depth);
    const char *name = "kept";
    if (fate->is_lost && fate->frame->kind == FRAME_PHYSICAL)
        name = "missing";
    else if (fate->is_lost)
        name = fate->frame->kind == FRAME_TAIL ? "tail" : "inlined";
    json_begin_object(json, NULL);
    json_string(json, "display", fate->frame->method->display);
    json_string(json, "parameters", fate->frame->method->parameters);
    json_string(json, "file", fate->frame->position.file);
    json_nonzero(json, "line", fate->frame->position.line);
    json_bool(json, "own", frame_is_own(fate->frame));
    json_string(json, "fate", name);
    json_string(json, "reason", fate->reason);
    json_bool(json, "counts", loss != LOSS_NONE);
    json_bool(json, "needs_no_inlining",
              loss == LOSS_OF_OWN_FRAME || would_leave_by_tail_call(comparison, stop, depth));
    json_end_object(json);
}

static void write_side(struct json *json, const char *key, const char *count_key,
                       const struct sample *sample)
{
    frame_chain_write(json, key, sample ? sample->stack : (struct frame_chain){0});
    json_unsigned(json, count_key, sample ? sample->count : 0);
}

static void write_stop(struct comparison *comparison, const struct stop *stop)
{
    static const char *const agreements[] = {
        [AGREEMENT_UNCHECKED] = NULL,
        [AGREEMENT_EXACT] = "exact",
        [AGREEMENT_AMBIGUOUS] = "ambiguous",
        [AGREEMENT_DIFFERS] = "differs",
    };
    struct json *json = comparison->json;
    json_begin_object(json, NULL);
    json_string(json, "location", stop->sample->location);
    write_side(json, "unoptimized", "unoptimized_count", stop->pair->unoptimized);
    write_side(json, "optimized", "optimized_count", stop->pair->optimized);
    json_string(json, "reconstruction", agreements[stop->pair->agreement]);
    ARRAY(struct logical_frame) lost = {0};
    for (enum loss loss = 0; loss < LOSS_NONE; loss++)
        for (uint32_t depth = 0; depth < stop->fates.count; depth++)
            if (loss_at(comparison, stop, depth) == loss)
                *ARRAY_PUSH(&comparison->arena, &lost) = *stop->fates.items[depth].frame;
    frame_chain_write(json, "lost", (struct frame_chain){lost.items, lost.count});
    json_begin_array(json, "fates");
    for (uint32_t depth = 0; stop->pair->optimized && depth < stop->fates.count; depth++)
        write_fate(comparison, stop, depth);
    json_end_array(json);
    json_end_object(json);
}

// An exception's trace ends at the method that catches it.
static uint32_t count_visible(const struct sample *sample, struct fates fates)
{
    for (uint32_t depth = 0; sample->exception_types && depth < fates.count; depth++)
        if (frame_catches(fates.items[depth].frame, sample->exception_types))
            return depth + 1;
    return sample->visible_depth;
}

static struct stop judge(struct comparison *comparison, const struct pair *pair)
{
    struct stop stop = {pair, pair->optimized ? pair->optimized : pair->unoptimized,
                        pair_fates(&comparison->arena, pair), LOSS_NONE};
    stop.visible_depth = count_visible(stop.sample, stop.fates);
    for (uint32_t depth = 0; depth < stop.fates.count; depth++)
        if (loss_at(comparison, &stop, depth) < stop.worst)
            stop.worst = loss_at(comparison, &stop, depth);
    return stop;
}

static struct error *write_stops(void *context)
{
    struct comparison *comparison = context;
    pairs found = pair_samples(&comparison->arena, comparison->unoptimized, comparison->optimized);
    struct stop *stops = ARENA_NEW(&comparison->arena, struct stop, found.count);
    for (uint32_t index = 0; index < found.count; index++)
        stops[index] = judge(comparison, &found.items[index]);
    json_begin_array(comparison->json, NULL);
    for (enum loss loss = 0; loss <= LOSS_NONE; loss++)
        for (uint32_t index = 0; index < found.count; index++)
            if (stops[index].worst == loss)
                write_stop(comparison, &stops[index]);
    json_end_array(comparison->json);
    return NULL;
}

struct error *comparison_write(struct json *json, const struct samples *unoptimized,
                               const struct samples *optimized, bool counts_framework)
{
    struct comparison comparison = {{0}, json, unoptimized, optimized, counts_framework};
    struct error *error = arena_guard(&comparison.arena, write_stops, &comparison);
    arena_deinit(&comparison.arena);
    return error;
}
