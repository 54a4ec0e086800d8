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

static bool is_outside_loop(struct placer *placer, uint32_t vertex, uint32_t offset)
{
    flow_set(&placer->source.flow, (index_array){&vertex, 1, 1}, CHOSEN);
    flow_set(&placer->machine.flow, (index_array){&offset, 1, 1}, CHOSEN);
    return flow_repeats(&placer->source.flow, CHOSEN, REACHED, 0) &&
           !flow_repeats(&placer->machine.flow, CHOSEN, REACHED, 0);
}

bool placer_is_outside_loop(struct placer *placer, struct place place, uint32_t offset)
{
    uint32_t vertex = placer->has_flows ? source_flow_instruction(&placer->source, place) : NOWHERE;
    return vertex != NOWHERE && is_outside_loop(placer, vertex, offset);
}

// Whether the copy may call or return without having reached its first span, or repeats without it.
static bool first_misses_calls(struct placer *placer, struct subject subject)
{
    struct flow *source = &placer->source.flow;
    uint32_t vertex = source_flow_instruction(&placer->source, subject.first->shown);
    if (vertex == NOWHERE || is_outside_loop(placer, subject.vertex, subject.first->offset))
        return true;
    flow_set(source, (index_array){&vertex, 1, 1}, OTHER);
    flow_spread(source, CHOSEN, FORWARD, REACHED, OTHER);
    return source->marks[source_flow_exit(&placer->source, subject.copy)] & REACHED ||
           flow_has(source, FLOW_LANDMARK | REACHED, 0);
}

static struct placement find_placement(struct placer *placer, struct subject subject)
{
    index_array own = {0};
    if (subject.first && subject.first->offset < placer->record->code_size)
        *ARRAY_PUSH(placer->arena, &own) = subject.first->offset;
    if (!placer->has_flows || placer->work >= PLACER_WORK_LIMIT)
        return (struct placement){own, !own.count, true};
    if (subject.vertex == NOWHERE)
        return (struct placement){0};
    placer->work += placer->source.flow.count + placer->machine.flow.count;
    flow_set(&placer->source.flow, (index_array){&subject.vertex, 1, 1}, CHOSEN);
    index_array witnessed = place_by_witnesses(placer, subject);
    bool is_dead = false;
    index_array bounded = place_between_landmarks(placer, subject, witnessed, &is_dead);
    if (bounded.count || is_dead)
        return (struct placement){bounded, .is_proven = true};
    if (witnessed.count)
        return (struct placement){witnessed};
    return (struct placement){own, !own.count || first_misses_calls(placer, subject), true};
}

static struct placement place(struct placer *placer, struct subject subject)
{
    struct placement placement = find_placement(placer, subject);
    for (uint32_t index = 0; placer->has_flows && index < placement.offsets.count; index++) {
        uint32_t offset = placement.offsets.items[index];
        placement.misses_calls |= placer->machine.flow.marks[offset] & TAKEN;
        placer_reserve(placer, offset);
    }
    return placement;
}

struct placement placer_place_copy(struct placer *placer, uint32_t node)
{
    uint32_t vertex = placer->has_flows ? placer->source.entries[node] : NOWHERE;
    return place(placer, (struct subject){vertex, node, placer->first_spans[node]});
}

struct placement placer_place_line(struct placer *placer, struct place start,
                                   const struct span *first)
{
    uint32_t vertex = placer->has_flows ? source_flow_instruction(&placer->source, start) : NOWHERE;
    return place(placer, (struct subject){vertex, 0, first, start});
}
