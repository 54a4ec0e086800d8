#include "plugin/inference/placement.h"

#include "plugin/inference/placer.h"

struct placer *placer_create(struct arena *arena, const struct record *record,
                             const struct bytes *bodies, struct bytes code)
{
    struct placer *placer = ARENA_NEW(arena, struct placer, 1);
    *placer =
        (struct placer){arena, record, ARENA_NEW(arena, const struct span *, record->node_count),
                        bodies && code.size == record->code_size};
    for (uint32_t index = 0; index < record->span_count; index++) {
        uint32_t node = record->spans[index].shown.node;
        for (; node != 0 && !placer->first_spans[node]; node = record->nodes[node].call_site.node)
            placer->first_spans[node] = &record->spans[index];
    }
    if (placer->has_flows) {
        source_flow_build(arena, record, bodies, &placer->source);
        machine_flow_build(arena, record, code, &placer->source, &placer->machine);
    }
    return placer;
}

const struct span *placer_first_span(const struct placer *placer, uint32_t node)
{
    return placer->first_spans[node];
}

void placer_reserve(struct placer *placer, uint32_t offset)
{
    if (placer->has_flows && offset < placer->record->code_size)
        placer->machine.flow.marks[offset] |= TAKEN;
}

// Whether the copy may return without having reached the span, or repeats where that does not.
static bool misses_calls(struct placer *placer, uint32_t node, const struct span *span)
{
    struct flow *source = &placer->source.flow;
    uint32_t offset = span->offset;
    flow_set(&placer->machine.flow, (index_array){&offset, 1, 1}, CHOSEN);
    if (flow_repeats(source, CHOSEN, REACHED, 0) !=
        flow_repeats(&placer->machine.flow, CHOSEN, REACHED, 0))
        return true;
    uint32_t vertex = source_flow_instruction(&placer->source, span->shown);
    if (vertex == NOWHERE)
        return true;
    flow_set(source, (index_array){&vertex, 1, 1}, OTHER);
    flow_spread(source, CHOSEN, FORWARD, REACHED, OTHER);
    return source->marks[source_flow_exit(&placer->source, node)] & REACHED ||
           flow_has(source, FLOW_LANDMARK | REACHED, 0);
}

static struct placement find_placement(struct placer *placer, uint32_t node)
{
    const struct span *first = placer->first_spans[node];
    index_array own = {0};
    if (first && first->offset < placer->record->code_size)
        *ARRAY_PUSH(placer->arena, &own) = first->offset;
    if (!placer->has_flows || placer->work >= PLACER_WORK_LIMIT)
        return (struct placement){own, !own.count};
    if (placer->source.entries[node] == NOWHERE)
        return (struct placement){0};
    placer->work += placer->source.flow.count + placer->machine.flow.count;
    flow_set(&placer->source.flow, (index_array){&placer->source.entries[node], 1, 1}, CHOSEN);
    index_array witnessed = place_by_witnesses(placer, node);
    bool is_dead = false;
    index_array bounded = place_between_landmarks(placer, node, witnessed, &is_dead);
    if (bounded.count || is_dead)
        return (struct placement){bounded};
    if (witnessed.count)
        return (struct placement){witnessed};
    return (struct placement){own, !own.count || misses_calls(placer, node, first)};
}

struct placement placer_place(struct placer *placer, uint32_t node)
{
    struct placement placement = find_placement(placer, node);
    for (uint32_t index = 0; placer->has_flows && index < placement.offsets.count; index++) {
        uint32_t offset = placement.offsets.items[index];
        placement.misses_calls |= placer->machine.flow.marks[offset] & TAKEN;
        placer_reserve(placer, offset);
    }
    return placement;
}
