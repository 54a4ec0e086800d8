// A statement's start, or a memory access, that lies in one straight run of IL with a copy's start
// is passed as often as the copy is, unless the JIT has hoisted it out of a loop.
#include "jit/metadata/il.h"
#include "plugin/inference/placer.h"

typedef ARRAY(const struct span *) span_array;

static void mark_straight_run(struct flow *flow, uint32_t start)
{
    flow_set(flow, (index_array){&start, 1, 1}, ALONGSIDE | AHEAD);
    for (int direction = FORWARD; direction <= BACKWARD; direction++) {
        for (uint32_t vertex = start;;) {
            struct index_list next = graph_neighbours(&flow->graph, vertex, direction);
            if (next.count != 1 ||
                graph_neighbours(&flow->graph, next.items[0], !direction).count != 1 ||
                flow->marks[next.items[0]] & (FLOW_LANDMARK | ALONGSIDE))
                break;
            vertex = next.items[0];
            flow->marks[vertex] |= ALONGSIDE | (direction == FORWARD ? AHEAD : 0);
        }
    }
}

static bool is_alongside(const struct placer *placer, const struct span *span)
{
    uint32_t vertex = source_flow_instruction(&placer->source, span->shown);
    return vertex != NOWHERE && placer->source.flow.marks[vertex] & ALONGSIDE;
}

static bool accesses_memory(enum il_opcode opcode)
{
    return opcode == IL_LDFLD || opcode == IL_STFLD || (opcode >= IL_LDLEN && opcode <= IL_STELEM);
}

// Other spans only repeat the last statement's place. A statement with no code shares its offset
// with whatever follows, which more paths may reach.
static bool is_witness(const struct placer *placer, const struct span *span)
{
    const struct span *last = record_span_at(placer->record, span->offset);
    uint32_t ways_in =
        last ? graph_neighbours(&placer->machine.flow.graph, span->offset, BACKWARD).count : 0;
    if (!ways_in || !is_alongside(placer, span))
        return false;
    if (span->starts_statement)
        return span->kind != SPAN_PROLOGUE && (ways_in == 1 || is_alongside(placer, last));
    struct il_instruction instruction;
    return span->reading_count == 1 && !span->is_approximate &&
           il_decode(placer->source.bodies[span->shown.node], span->shown.il_offset,
                     &instruction) &&
           (span->kind == SPAN_PLAIN ? accesses_memory(instruction.opcode) : instruction.pops != 0);
}

static uint32_t next_in_block(const struct flow *flow, uint32_t offset)
{
    struct index_list next = graph_neighbours(&flow->graph, offset, FORWARD);
    return next.count == 1 && next.items[0] > offset &&
                   graph_neighbours(&flow->graph, next.items[0], BACKWARD).count == 1 &&
                   !(flow->marks[next.items[0]] & FLOW_LANDMARK)
               ? next.items[0]
               : NOWHERE;
}

// The witness, and what the JIT made of the same IL as it cloned a loop or a block. One instruction
// of IL may also give several spans in a row.
static index_array with_clones(const struct placer *placer, span_array witnesses,
                               const struct span *witness)
{
    const struct flow *flow = &placer->machine.flow;
    index_array found = {0};
    uint32_t offset = NOWHERE;
    for (uint32_t index = 0; index < witnesses.count; index++) {
        const struct span *span = witnesses.items[index];
        if (span->shown.node != witness->shown.node ||
            span->shown.il_offset != witness->shown.il_offset || span->kind != witness->kind)
            continue;
        while (offset < span->offset)
            offset = next_in_block(flow, offset);
        if (offset == span->offset)
            continue;
        for (offset = span->offset; offset != NOWHERE && flow->marks[offset] & TAKEN;)
            offset = next_in_block(flow, offset);
        // A second call of a helper is more likely another helper than a clone.
        if (offset == NOWHERE || (found.count && span->readings[0].dispatch == DISPATCH_HELPER))
            return (index_array){0};
        *ARRAY_PUSH(placer->arena, &found) = offset;
    }
    return found;
}

static bool has_same_calls_ahead(struct placer *placer, uint32_t offset)
{
    struct flow *flow = &placer->machine.flow;
    flow_set(flow, (index_array){&offset, 1, 1}, OTHER);
    flow_spread(flow, OTHER, FORWARD, REACHED, 0);
    placer->work += flow->count;
    for (uint32_t vertex = 0; vertex < flow->count; vertex++) {
        if (flow->marks[vertex] & FLOW_LANDMARK && flow->marks[vertex] & REACHED &&
            !(placer->source.flow.marks[placer->machine.twins[vertex]] & REACHED))
            return false;
    }
    return true;
}

// A statement is marked again where it goes on after a call, and that is no clone.
static index_array without_resumptions(struct placer *placer, index_array offsets)
{
    if (offsets.count < 2)
        return offsets;
    flow_spread(&placer->source.flow, CHOSEN, FORWARD, REACHED, 0);
    index_array kept = {0};
    for (uint32_t index = 0; index < offsets.count; index++) {
        if (has_same_calls_ahead(placer, offsets.items[index]))
            *ARRAY_PUSH(placer->arena, &kept) = offsets.items[index];
    }
    return kept.count ? kept : offsets;
}

// Nor is a mark that can be reached only through another, as after a test of class initialization.
static index_array without_followers(struct placer *placer, index_array offsets)
{
    struct flow *flow = &placer->machine.flow;
    flow_set(flow, offsets, CHOSEN);
    flow_spread(flow, CHOSEN, FORWARD, OTHER, 0);
    flow_spread(flow, FLOW_LANDMARK, FORWARD, REACHED, CHOSEN);
    placer->work += flow->count;
    index_array kept = {0};
    for (uint32_t index = 0; index < offsets.count; index++) {
        if ((flow->marks[offsets.items[index]] & (OTHER | REACHED)) != OTHER)
            *ARRAY_PUSH(placer->arena, &kept) = offsets.items[index];
    }
    return kept;
}

// A finally block is in the method's body and in a funclet. A block that only throws is no clone.
static bool covers_regions(struct placer *placer, struct subject subject, index_array offsets)
{
    const struct record *record = placer->record;
    struct flow *flow = &placer->machine.flow;
    if (record->region_count < 2)
        return true;
    flow_spread(flow, FLOW_LANDMARK, BACKWARD, REACHED, 0);
    for (const struct span *span = record->spans; span < record->spans + record->span_count;
         span++) {
        if (!subject_starts_at(subject, span) || !(flow->marks[span->offset] & REACHED))
            continue;
        bool is_covered = false;
        for (uint32_t index = 0; index < offsets.count; index++)
            is_covered |= flow->marks[offsets.items[index]] & REACHED &&
                          record_funclet_at(record, offsets.items[index]) ==
                              record_funclet_at(record, span->offset);
        if (!is_covered)
            return false;
    }
    return true;
}

// Hoisted code does not repeat, or a loop goes round without it.
static bool keeps_pace(struct placer *placer, span_array witnesses, index_array offsets,
                       bool is_in_loop)
{
    struct flow *flow = &placer->machine.flow;
    flow_set(flow, offsets, CHOSEN);
    placer->work += flow->count;
    if (!offsets.count || flow_repeats(flow, CHOSEN, REACHED, 0) != is_in_loop)
        return false;
    for (uint32_t index = 0; is_in_loop && index < witnesses.count; index++) {
        uint32_t offset = witnesses.items[index]->offset;
        flow_set(flow, (index_array){&offset, 1, 1}, OTHER);
        placer->work += flow->count;
        if (flow_repeats(flow, OTHER, REACHED, CHOSEN))
            return false;
    }
    return true;
}

// The copy's own code is best. A stop a little early shows more than one after the fact. A helper
// may be called only now and then, as to initialize a class or to throw.
enum preference {
    OWN,
    EARLIER,
    LATER,
    HELPER,
};

static enum preference rate(const struct placer *placer, struct subject subject,
                            const struct span *witness)
{
    uint32_t copy = subject.copy || subject.first ? subject.copy : subject.line.node;
    if (witness->readings[0].dispatch == DISPATCH_HELPER)
        return HELPER;
    if (subject_starts_at(subject, witness) ||
        (copy && node_is_within(placer->record, witness->shown.node, copy)))
        return OWN;
    uint32_t vertex = source_flow_instruction(&placer->source, witness->shown);
    return placer->source.flow.marks[vertex] & AHEAD ? LATER : EARLIER;
}

index_array place_by_witnesses(struct placer *placer, struct subject subject)
{
    const struct record *record = placer->record;
    if (record->tier == TIER_PRECOMPILED) // its statements take in whatever follows them
        return (index_array){0};
    mark_straight_run(&placer->source.flow, subject.vertex);
    span_array witnesses = {0};
    for (uint32_t index = 0; index < record->span_count; index++) {
        if (is_witness(placer, &record->spans[index]))
            *ARRAY_PUSH(placer->arena, &witnesses) = &record->spans[index];
    }
    bool is_in_loop = flow_repeats(&placer->source.flow, CHOSEN, REACHED, 0);
    for (enum preference wanted = OWN; wanted <= HELPER; wanted++) {
        for (uint32_t turn = 0; turn < witnesses.count && placer->work < PLACER_WORK_LIMIT;
             turn++) {
            const struct span *witness =
                witnesses.items[wanted == EARLIER ? witnesses.count - 1 - turn : turn];
            if (rate(placer, subject, witness) != wanted)
                continue;
            index_array offsets =
                without_resumptions(placer, with_clones(placer, witnesses, witness));
            if (!is_in_loop && offsets.count > 1)
                offsets = without_followers(placer, offsets);
            if (keeps_pace(placer, witnesses, offsets, is_in_loop) &&
                covers_regions(placer, subject, offsets))
                return offsets;
        }
    }
    return (index_array){0};
}
