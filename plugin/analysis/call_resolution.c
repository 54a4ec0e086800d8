#include "plugin/analysis/call_resolution.h"

#include <sys/param.h>

#include "plugin/analysis/tail_paths.h"

// Each is tried only when those before it explain the callee by none of the caller's readings.
enum explanation {
    BY_RECORDED_CODE,
    BY_UNRECORDED_POINTER, // a delegate from reflection or from precompiled code
    BY_NOTHING,
    EXPLANATION_COUNT,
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

static struct alternatives paths_from(struct tail_graph *graph, const struct method *caller,
                                      struct call_target site, struct callee callee,
                                      enum explanation explanation)
{
    if (explanation == BY_NOTHING)
        return unexplained(graph->arena, site, callee);
    bool is_lenient = explanation == BY_UNRECORDED_POINTER;
    // A helper that goes on through stubs is the dispatcher of `tail.` calls.
    if (site.dispatch == DISPATCH_HELPER && !(is_lenient && callee.is_behind_stub))
        return paths_from_helper(graph->arena, callee);
    if (site.dispatch == DISPATCH_HELPER)
        site = (struct call_target){DISPATCH_INDIRECT};

    bool is_indirect = site.dispatch == DISPATCH_INDIRECT;
    struct tail_query query = {
        .site = site,
        .caller = caller,
        .goal = callee.record,
        .goal_is_import = callee.is_behind_stub || is_indirect,
        .site_reach = is_lenient ? REACHES_ANYTHING : REACHES_POINTED_TO,
        .jump_reach = is_lenient && !is_indirect ? REACHES_ANYTHING : REACHES_POINTED_TO,
    };
    struct alternatives paths = tail_paths_find(graph, &query);

    if (!paths.chains.count && site.dispatch == DISPATCH_DIRECT &&
        tail_graph_is_opaque(graph, site.callee))
        return unexplained(graph->arena, site, callee);
    return paths;
}

static struct frame_chain resolve_native(struct tail_graph *graph, struct callee callee)
{
    static const struct method no_method = {.id = UINT64_MAX};
    struct logical_frame native = {&no_method, .il_offset = NO_IL_OFFSET};
    struct tail_query query = {{DISPATCH_INDIRECT}, callee.record, .site_reach = REACHES_ANYTHING};
    struct alternatives paths = {0};
    if (callee.record)
        paths = tail_paths_find(graph, &query);
    alternatives_add(graph->arena, &paths, straight);
    for (uint32_t index = 0; index < paths.chains.count; index++) {
        struct frame_chain *path = &paths.chains.items[index];
        *path = frame_chain_join(graph->arena, *path, (struct frame_chain){&native, 1});
    }
    struct frame_chain merged = alternatives_merge(graph->arena, &paths, 1);
    native = merged.frames[0];
    native.method = NULL;
    return (struct frame_chain){arena_copy(graph->arena, &native, sizeof(native)), 1};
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

struct frame_chain call_resolve(struct tail_graph *graph, struct caller caller,
                                struct callee callee)
{
    if (!caller.record)
        return resolve_native(graph, callee);
    struct arena *arena = graph->arena;
    const struct span *span = caller.span ? caller.span : &unknown_span;
    struct alternatives whole = {.is_incomplete = span->is_approximate};
    whole.is_incomplete |= caller.record->may_hide_inlinees;
    uint32_t sure_depth = UINT32_MAX;
    if (span->is_approximate)
        sure_depth = frame_chain_at(arena, caller.record, span->shown).count;

    for (int explanation = 0; explanation < EXPLANATION_COUNT && !whole.chains.count;
         explanation++) {
        for (uint32_t index = 0; index < span->reading_count; index++) {
            const struct reading *reading = &span->readings[index];
            if (!fits_trap(span, reading, caller.trap))
                continue;
            struct frame_chain own = frame_chain_at(arena, caller.record, reading->place);
            if (callee.kind == CALLEE_NONE) {
                alternatives_add(arena, &whole, own);
                continue;
            }
            struct alternatives paths = paths_from(graph, caller.record->nodes[0].method,
                                                   target_of(reading), callee, explanation);
            for (uint32_t path = 0; path < paths.chains.count; path++)
                alternatives_add(arena, &whole,
                                 frame_chain_join(arena, paths.chains.items[path], own));
            if (paths.is_incomplete) {
                whole.is_incomplete = true;
                sure_depth = MIN(sure_depth, own.count);
                if (!paths.chains.count)
                    alternatives_add(arena, &whole, own);
            }
        }
    }
    return alternatives_merge(arena, &whole, sure_depth);
}
