#include "plugin/analysis/call_resolution.h"

#include <sys/param.h>

#include "plugin/analysis/tail_paths.h"
#include "plugin/inference/merged_blocks.h"

// Each is tried only when those before it explain the callee by none of the caller's readings.
enum grounds {
    BY_RECORDED_CODE,
    BY_UNRECORDED_POINTER, // a delegate from reflection or from precompiled code
    BY_NOTHING,
    GROUNDS_COUNT,
};

static const struct frame_chain straight = {0};

static struct call_target target_of(const struct reading *reading)
{
    bool needs_callee =
        reading->dispatch == DISPATCH_DIRECT || reading->dispatch == DISPATCH_VIRTUAL;
    if (reading->dispatch == DISPATCH_NONE || (needs_callee && !reading->callee))
        return (struct call_target){DISPATCH_INDIRECT};
    return (struct call_target){reading->dispatch, reading->callee, reading->passed};
}

// Calls that the runtime serves with another managed method: helpers, string constructors, the
// interfaces of arrays; and overrides by another name, which Visual Basic allows.
static bool is_substitute(struct call_target site, const struct method *real, bool is_behind_stub)
{
    bool is_framework = !real->module || real->module->is_framework;
    if (site.dispatch == DISPATCH_HELPER)
        return is_framework && !is_behind_stub;
    if (site.dispatch == DISPATCH_VIRTUAL)
        return method_name_key(real) == method_name_key(site.callee) ||
               (real->flags & METHOD_VIRTUAL && !is_framework);
    return site.dispatch == DISPATCH_DIRECT && site.callee->flags & METHOD_NATIVE && is_framework;
}

static struct alternatives unexplained(struct arena *arena, struct call_target site,
                                       struct callee callee)
{
    struct alternatives paths = {0};
    if (callee.record &&
        is_substitute(site, callee.record->nodes[0].method, callee.is_behind_stub)) {
        alternatives_add(arena, &paths, straight);
        return paths;
    }
    if (site.dispatch == DISPATCH_DIRECT || site.dispatch == DISPATCH_VIRTUAL) {
        struct logical_frame named = {site.callee, .il_offset = NO_IL_OFFSET, .kind = FRAME_TAIL};
        struct frame_chain chain = {arena_copy(arena, &named, sizeof(named)), 1};
        alternatives_add(arena, &paths, chain);
    }
    alternatives_add(arena, &paths, straight);
    paths.is_incomplete = true;
    return paths;
}

static struct alternatives paths_from_helper(struct arena *arena, struct callee callee)
{
    struct alternatives paths = {0};
    struct call_target helper = {DISPATCH_HELPER};
    if (!callee.record ||
        is_substitute(helper, callee.record->nodes[0].method, callee.is_behind_stub))
        alternatives_add(arena, &paths, straight);
    return paths;
}

// `query` has the site, its caller and the values.
static struct alternatives paths_from(struct arena *arena, struct tail_graph *graph,
                                      struct tail_query query, struct callee callee,
                                      enum grounds grounds)
{
    if (grounds == BY_NOTHING)
        return unexplained(arena, query.site, callee);
    bool is_lenient = grounds == BY_UNRECORDED_POINTER;
    // A helper that goes on through stubs is the dispatcher of `tail.` calls.
    if (query.site.dispatch == DISPATCH_HELPER && !(is_lenient && callee.is_behind_stub))
        return paths_from_helper(arena, callee);
    if (query.site.dispatch == DISPATCH_HELPER)
        query.site = (struct call_target){DISPATCH_INDIRECT};

    bool is_indirect = query.site.dispatch == DISPATCH_INDIRECT;
    query.goal = callee.record;
    query.goal_is_import = callee.is_behind_stub || is_indirect;
    query.site_reach = is_lenient ? REACHES_ANYTHING : REACHES_POINTED_TO;
    query.jump_reach = is_lenient && !is_indirect ? REACHES_ANYTHING : REACHES_POINTED_TO;
    struct alternatives paths = tail_paths_find(arena, graph, &query);

    if (!paths.chains.count && query.site.dispatch == DISPATCH_DIRECT &&
        tail_graph_is_opaque(graph, query.site.callee))
        return unexplained(arena, query.site, callee);
    return paths;
}

struct frame_chain call_resolve_native(struct arena *arena, struct tail_graph *graph,
                                       struct callee callee)
{
    static const struct method no_method = {.id = UINT64_MAX};
    struct logical_frame native = {&no_method, .il_offset = NO_IL_OFFSET};
    struct tail_query query = {{DISPATCH_INDIRECT}, callee.record, .site_reach = REACHES_ANYTHING};
    struct alternatives paths = {0};
    if (callee.record)
        paths = tail_paths_find(arena, graph, &query);
    alternatives_add(arena, &paths, straight);
    for (uint32_t index = 0; index < paths.chains.count; index++) {
        struct frame_chain *path = &paths.chains.items[index];
        *path = frame_chain_join(arena, *path, (struct frame_chain){&native, 1});
    }
    struct frame_chain merged = alternatives_merge(arena, &paths, 1);
    native = merged.frames[0];
    native.method = NULL;
    return (struct frame_chain){arena_copy(arena, &native, sizeof(native)), 1};
}

// The readings of a span with no record of its own: the root, calling who knows what.
static const struct span unknown_span = {
    .shown = {.il_offset = NO_IL_OFFSET},
    .readings = &(const struct reading){.place = {.il_offset = NO_IL_OFFSET}},
    .reading_count = 1,
};

// A division by a field can trap in two ways, and the signal tells which it did.
static bool fits_trap(const struct span *span, const struct reading *reading, enum trap trap)
{
    bool wants_division = trap == TRAP_DIVISION;
    if (span->kind != SPAN_FAULT || trap == TRAP_NONE || reading->is_division == wants_division)
        return true;
    for (uint32_t index = 0; index < span->reading_count; index++) {
        if (span->readings[index].is_division == wants_division)
            return false;
    }
    return true;
}

static void add_reading(struct arena *arena, struct tail_graph *graph, struct caller caller,
                        struct callee callee, const struct value_guide *guide,
                        const struct reading *reading, enum grounds grounds,
                        struct explanation *explanation)
{
    struct alternatives *whole = &explanation->alternatives;
    struct frame_chain own =
        frame_chain_of(arena, caller.record, reading->place, reading->has_exact_offset);
    if (callee.kind == CALLEE_NONE) {
        alternatives_add(arena, whole, own);
        return;
    }
    struct tail_query query = {target_of(reading), .caller = caller.record->nodes[0].method};
    if (guide) {
        query.flow = guide->flow;
        query.goal_values = guide->callee;
        if (!chain_values_leave(guide->flow, own, &guide->caller->known, &query.call))
            return;
    }
    struct alternatives paths = paths_from(arena, graph, query, callee, grounds);
    for (uint32_t path = 0; path < paths.chains.count; path++)
        alternatives_add(arena, whole, frame_chain_join(arena, paths.chains.items[path], own));
    if (paths.is_incomplete) {
        whole->is_incomplete = true;
        // Whatever came after it, a direct call has entered its callee.
        explanation->sure_depth =
            MIN(explanation->sure_depth, own.count + (query.site.dispatch == DISPATCH_DIRECT));
        if (!paths.chains.count)
            alternatives_add(arena, whole, own);
    }
}

struct explanation call_explain(struct arena *arena, struct tail_graph *graph, struct caller caller,
                                struct callee callee, const struct value_guide *guide)
{
    const struct span *span = caller.span ? caller.span : &unknown_span;
    bool is_guess = span->is_approximate || caller.record->may_hide_inlinees;
    struct explanation explanation = {{.is_incomplete = is_guess}, UINT32_MAX, is_guess};
    if (span->is_approximate)
        explanation.sure_depth = frame_chain_at(arena, caller.record, span->shown).count;

    int end = guide ? BY_NOTHING : GROUNDS_COUNT;
    for (int grounds = 0; grounds < end && !explanation.alternatives.chains.count; grounds++) {
        for (uint32_t index = 0; index < span->reading_count; index++) {
            if (fits_trap(span, &span->readings[index], caller.trap))
                add_reading(arena, graph, caller, callee, guide, &span->readings[index], grounds,
                            &explanation);
        }
    }
    return explanation;
}

struct alternatives call_places(struct arena *arena, struct caller caller)
{
    return call_explain(arena, NULL, caller, (struct callee){CALLEE_NONE}, NULL).alternatives;
}

static void doubt_line(struct arena *arena, struct logical_frame *frame)
{
    frame->lines = arena_copy(arena, &frame->position.line, sizeof(*frame->lines));
    frame->line_count = 1;
    frame->position.line = 0;
    if (!frame->is_ambiguous) {
        frame->candidates = &straight;
        frame->candidate_count = 1;
    }
    frame->is_ambiguous = frame->has_other_candidates = true;
}

struct frame_chain explanation_frames(struct arena *arena, struct inference *inference,
                                      const struct explanation *explanation)
{
    struct frame_chain chain =
        alternatives_merge(arena, &explanation->alternatives, explanation->sure_depth);
    for (uint32_t index = 0; index < chain.count; index++) {
        const struct logical_frame *frame = &chain.frames[index];
        bool may_have_left_elsewhere = frame->kind == FRAME_TAIL && frame->has_other_candidates;
        if (frame->position.line &&
            (may_have_left_elsewhere ||
             (frame->il_offset != NO_IL_OFFSET &&
              merged_block_holds(inference, frame->method, frame->il_offset))))
            doubt_line(arena, (struct logical_frame *)frame);
    }
    return chain;
}
