// A copy lies between the landmarks that may come just before it and those that may come just
// after. If every way from the first to the second passes the copy once, then any instructions of
// which the same is true run exactly as often as it does.
#include "plugin/inference/placer.h"

#include <sys/param.h>

static bool chosen_are_passed_once(struct flow *flow)
{
    flow_spread(flow, BEFORE, FORWARD, REACHED, CHOSEN);
    return !flow_has(flow, AFTER | REACHED, 0) && !flow_repeats(flow, CHOSEN, REACHED, 0);
}

static void spread_between(struct flow *flow)
{
    flow_spread(flow, BEFORE, FORWARD, FROM_BEFORE, 0);
    flow_spread(flow, AFTER, BACKWARD, TOWARD_AFTER, 0);
}

// False if the landmarks around the chosen copy do not tell whether it ran.
static bool bound_in_source(struct flow *flow)
{
    flow_spread(flow, CHOSEN, BACKWARD, REACHED, 0);
    flow_select(flow, FLOW_LANDMARK | REACHED, 0, BEFORE);
    flow_spread(flow, CHOSEN, FORWARD, REACHED, 0);
    flow_select(flow, FLOW_LANDMARK | REACHED, 0, AFTER);
    spread_between(flow);
    return flow_has(flow, BEFORE, 0) && flow_has(flow, AFTER, 0) &&
           !flow_has(flow, FLOW_OPAQUE | FROM_BEFORE, 0) &&
           !flow_has(flow, FLOW_OPAQUE | TOWARD_AFTER, 0) && chosen_are_passed_once(flow);
}

static void exclude_other_ways(struct flow *flow, uint16_t bound, enum direction direction)
{
    flow_select(flow, FLOW_LANDMARK, bound, OTHER);
    flow_spread(flow, OTHER, direction, REACHED, 0);
    flow_select(flow, BETWEEN, REACHED, BETWEEN);
}

// False if the code has a way between landmarks that the IL has not: then one is misread.
static bool bound_in_machine(struct placer *placer)
{
    struct flow *flow = &placer->machine.flow;
    const uint16_t *source = placer->source.flow.marks;
    const uint32_t *twins = placer->machine.twins;
    for (uint32_t vertex = 0; vertex < flow->count; vertex++) {
        flow->marks[vertex] &= FLOW_LANDMARK | TAKEN;
        if (flow->marks[vertex] & FLOW_LANDMARK)
            flow->marks[vertex] |= source[twins[vertex]] & (BEFORE | AFTER);
    }
    spread_between(flow);
    for (uint32_t vertex = 0; vertex < flow->count; vertex++) {
        if (flow->marks[vertex] & FLOW_LANDMARK &&
            flow->marks[vertex] & ~source[twins[vertex]] & (FROM_BEFORE | TOWARD_AFTER))
            return false;
    }
    flow_select(flow, FROM_BEFORE | TOWARD_AFTER, FLOW_LANDMARK | TAKEN, BETWEEN);
    exclude_other_ways(flow, BEFORE, FORWARD);
    exclude_other_ways(flow, AFTER, BACKWARD);
    return true;
}

static bool stand_for_copy(struct placer *placer, index_array offsets)
{
    struct flow *flow = &placer->machine.flow;
    placer->work += flow->count;
    flow_set(flow, offsets, CHOSEN);
    return offsets.count && !flow_has(flow, CHOSEN, BETWEEN) && chosen_are_passed_once(flow);
}

// The last one up to `first`, the copy's own start, so that none of its effects has happened. Else
// the first past the prologue.
static index_array find_single(struct placer *placer, const struct span *first)
{
    const struct record *record = placer->record;
    uint32_t body = record->region_count ? record->regions[0].prologue_size : 0;
    uint32_t aim = first ? first->offset : MAX(body, record_entry_offset(record));
    uint32_t best = NOWHERE;
    for (uint32_t offset = 0; offset < record->code_size && placer->work < PLACER_WORK_LIMIT;
         offset++) {
        if (first && offset > aim && best != NOWHERE)
            break;
        if (!(placer->machine.flow.marks[offset] & BETWEEN) ||
            !stand_for_copy(placer, (index_array){&offset, 1, 1}))
            continue;
        best = offset;
        if (offset >= aim)
            break;
    }
    index_array found = {0};
    if (best != NOWHERE)
        *ARRAY_PUSH(placer->arena, &found) = best;
    return found;
}

// Where the JIT has cloned the code, each clone needs one: the first, or the last, that is free.
static index_array find_edge(struct placer *placer, enum direction outward)
{
    const struct flow *flow = &placer->machine.flow;
    index_array found = {0};
    for (uint32_t offset = 0; offset < placer->record->code_size; offset++) {
        struct index_list others = graph_neighbours(&flow->graph, offset, outward);
        bool is_inside = false;
        for (uint32_t index = 0; index < others.count; index++)
            is_inside |= flow->marks[others.items[index]] & BETWEEN;
        if (flow->marks[offset] & BETWEEN && !is_inside)
            *ARRAY_PUSH(placer->arena, &found) = offset;
    }
    return stand_for_copy(placer, found) ? found : (index_array){0};
}

// A line's own starts. Of several in a row, as when a part was hoisted, the outermost.
static index_array find_starts(struct placer *placer, struct subject subject, enum direction inward)
{
    const struct record *record = placer->record;
    struct flow *flow = &placer->machine.flow;
    index_array starts = {0};
    for (const struct span *span = record->spans; span < record->spans + record->span_count; span++)
        if (subject_starts_at(subject, span) && flow->marks[span->offset] & BETWEEN)
            *ARRAY_PUSH(placer->arena, &starts) = span->offset;
    flow_set(flow, starts, OTHER);
    flow_spread(flow, OTHER, inward, REACHED, 0);
    index_array found = {0};
    for (uint32_t index = 0; index < starts.count; index++) {
        uint32_t offset = starts.items[index];
        if (!(flow->marks[offset] & REACHED) && (!index || offset != starts.items[index - 1]))
            *ARRAY_PUSH(placer->arena, &found) = offset;
    }
    return stand_for_copy(placer, found) ? found : (index_array){0};
}

index_array place_between_landmarks(struct placer *placer, struct subject subject,
                                    index_array preferred, bool *is_dead)
{
    // Code that is entered in mid-loop has not passed the landmarks before that.
    if (placer->record->tier == TIER_OSR || !bound_in_source(&placer->source.flow) ||
        !bound_in_machine(placer))
        return (index_array){0};
    *is_dead = !subject.first && !flow_has(&placer->machine.flow, AFTER | FROM_BEFORE, 0);
    index_array found = {0};
    for (int side = FORWARD; !found.count && side <= BACKWARD; side++)
        found = find_starts(placer, subject, side);
    if (!found.count)
        found = stand_for_copy(placer, preferred) ? preferred : find_single(placer, subject.first);
    for (int side = FORWARD; !found.count && side <= BACKWARD; side++)
        found = find_edge(placer, side);
    return found;
}
