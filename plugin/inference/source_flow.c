// A node's vertices are its entry, its exit, and one for each byte of its IL. The second byte of a
// call stands for the real call, as opposed to an inlined copy.
#include "plugin/inference/flow.h"

#include "jit/base/map.h"
#include "jit/metadata/il.h"
#include "jit/metadata/ready_to_run.h"

enum {
    EXIT_VERTEX = 1,
    FIRST_IL_VERTEX = 2,
};

// What the spans say of a call in the IL.
enum site_trait {
    SITE_IS_CALLED = 1 << 0,
    SITE_IS_IN_DOUBT = 1 << 1, // a machine call may be this one or another
    SITE_HAS_COPY = 1 << 2,
};

struct builder {
    struct arena *arena;
    const struct record *record;
    struct source_flow *source;
    uint8_t *sites;      // enum site_trait, by vertex
    struct map vanished; // calls of which the code shows nothing, by `callee_key`
};

bool node_is_within(const struct record *record, uint32_t inner, uint32_t node)
{
    while (inner > node)
        inner = record->nodes[inner].call_site.node;
    return inner == node;
}

uint32_t node_shown_at(const struct record *record, uint32_t offset)
{
    const struct span *span = record_span_at(record, offset);
    return span ? span->shown.node : 0;
}

uint32_t source_flow_exit(const struct source_flow *source, uint32_t node)
{
    return source->entries[node] + EXIT_VERTEX;
}

uint32_t source_flow_instruction(const struct source_flow *source, struct place place)
{
    if (place.node == NO_NODE || source->entries[place.node] == NOWHERE ||
        place.il_offset >= source->bodies[place.node].size)
        return NOWHERE;
    return source->entries[place.node] + FIRST_IL_VERTEX + place.il_offset;
}

uint32_t source_flow_landmark(const struct source_flow *source, struct place place)
{
    uint32_t call = source_flow_instruction(source, place);
    return call != NOWHERE && source->flow.marks[call + 1] & FLOW_LANDMARK ? call + 1 : NOWHERE;
}

static void note_site(struct builder *builder, struct place place, uint8_t traits)
{
    uint32_t vertex = source_flow_instruction(builder->source, place);
    if (vertex != NOWHERE)
        builder->sites[vertex] |= traits;
}

static void note_calls(struct builder *builder)
{
    for (uint32_t index = 0; index < builder->record->span_count; index++) {
        const struct span *span = &builder->record->spans[index];
        if (span->kind != SPAN_CALL && span->kind != SPAN_TAIL_JUMP)
            continue;
        bool is_exact = span->reading_count == 1 && !span->is_approximate;
        for (uint32_t each = 0; each < span->reading_count; each++) {
            if (span->readings[each].dispatch != DISPATCH_HELPER)
                note_site(builder, span->readings[each].place,
                          SITE_IS_CALLED | (is_exact ? 0 : SITE_IS_IN_DOUBT));
        }
    }
}

// The tree of precompiled code has every copy that there may be. A real call rules one out.
static void note_copies(struct builder *builder)
{
    struct source_flow *source = builder->source;
    for (uint32_t node = 1; node < builder->record->node_count; node++) {
        struct place site = builder->record->nodes[node].call_site;
        uint32_t vertex = source_flow_instruction(source, site);
        bool is_called =
            vertex != NOWHERE && (builder->sites[vertex] & ~SITE_HAS_COPY) == SITE_IS_CALLED;
        if (source->entries[site.node] == NOWHERE ||
            (is_called && builder->record->tier == TIER_PRECOMPILED))
            source->entries[node] = NOWHERE;
        else
            note_site(builder, site, SITE_HAS_COPY);
    }
}

static uint64_t callee_key(const struct builder *builder, uint32_t node, uint32_t token)
{
    return fingerprint_add(method_definition_key(builder->record->nodes[node].method), token);
}

typedef void instruction_visitor(struct builder *builder, uint32_t node, uint32_t vertex,
                                 const struct il_instruction *instruction);

static void visit_instructions(struct builder *builder, instruction_visitor *visit)
{
    const struct source_flow *source = builder->source;
    struct il_instruction instruction;
    for (uint32_t node = 0; node < builder->record->node_count; node++) {
        for (uint32_t offset = 0; source->entries[node] != NOWHERE &&
                                  il_decode(source->bodies[node], offset, &instruction);
             offset += instruction.size)
            visit(builder, node, source->entries[node] + FIRST_IL_VERTEX + offset, &instruction);
    }
}

// A span names only one of the calls that give the same frames, so it may stand for this one too.
static void note_vanished(struct builder *builder, uint32_t node, uint32_t vertex,
                          const struct il_instruction *instruction)
{
    if (instruction->flow == IL_FLOW_CALL && !builder->sites[vertex])
        map_insert(&builder->vanished, callee_key(builder, node, instruction->token));
}

static void add_edge(struct builder *builder, uint32_t from, uint32_t to)
{
    if (to < builder->source->flow.count)
        graph_add_edge(builder->arena, &builder->source->flow.graph, from, to);
}

static void link_call(struct builder *builder, uint32_t node, uint32_t vertex,
                      const struct il_instruction *instruction)
{
    uint8_t site = builder->sites[vertex];
    if (site == SITE_HAS_COPY)
        return;
    add_edge(builder, vertex, vertex + 1);
    add_edge(builder, vertex + 1, vertex + instruction->size);
    if ((site & ~SITE_HAS_COPY) == SITE_IS_CALLED &&
        !map_find(&builder->vanished, callee_key(builder, node, instruction->token)))
        builder->source->flow.marks[vertex + 1] = FLOW_LANDMARK;
}

static void link_instruction(struct builder *builder, uint32_t node, uint32_t vertex,
                             const struct il_instruction *instruction)
{
    uint32_t start = vertex - instruction->offset;
    enum il_flow flow = instruction->flow;
    if (flow == IL_FLOW_SWITCH || flow == IL_FLOW_END_HANDLER || instruction->opcode == IL_LEAVE)
        builder->source->flow.marks[vertex] = FLOW_OPAQUE;
    if (flow == IL_FLOW_CALL)
        link_call(builder, node, vertex, instruction);
    if (flow == IL_FLOW_RETURN)
        add_edge(builder, vertex, source_flow_exit(builder->source, node));
    if (flow == IL_FLOW_BRANCH || flow == IL_FLOW_CONDITIONAL)
        add_edge(builder, vertex, start + instruction->target);
    for (uint32_t index = 0; flow == IL_FLOW_SWITCH && index < instruction->target_count; index++)
        add_edge(builder, vertex, start + il_switch_target(instruction, index));
    if (flow == IL_FLOW_NEXT || flow == IL_FLOW_PREFIX || flow == IL_FLOW_CONDITIONAL ||
        flow == IL_FLOW_SWITCH)
        add_edge(builder, vertex, vertex + instruction->size);
}

static void link_nodes(struct builder *builder)
{
    const struct record *record = builder->record;
    const struct source_flow *source = builder->source;
    for (uint32_t node = 0; node < record->node_count; node++) {
        if (source->entries[node] == NOWHERE)
            continue;
        add_edge(builder, source->entries[node], source->entries[node] + FIRST_IL_VERTEX);
        struct place site = record->nodes[node].call_site;
        uint32_t vertex = source_flow_instruction(source, site);
        struct il_instruction call;
        if (vertex == NOWHERE || !il_decode(source->bodies[site.node], site.il_offset, &call))
            continue;
        add_edge(builder, vertex, source->entries[node]);
        add_edge(builder, source_flow_exit(source, node), vertex + call.size);
    }
    for (uint32_t index = 0; index < record->decision_count; index++) {
        if (record->decisions[index].outcome == OUTCOME_TAIL_LOOP)
            add_edge(builder, source_flow_instruction(source, record->decisions[index].site),
                     FIRST_IL_VERTEX);
    }
}

// An exception leads there, or a call whose place is unknown.
static void mark_if_unreached(struct builder *builder, uint32_t node, uint32_t vertex,
                              const struct il_instruction *instruction)
{
    struct flow *flow = &builder->source->flow;
    if (node && !instruction->offset)
        vertex = builder->source->entries[node];
    if (!graph_neighbours(&flow->graph, vertex, BACKWARD).count)
        flow->marks[vertex] |= FLOW_OPAQUE;
}

void source_flow_build(struct arena *arena, const struct record *record, const struct bytes *bodies,
                       struct source_flow *source)
{
    *source = (struct source_flow){.bodies = bodies,
                                   .entries = ARENA_NEW(arena, uint32_t, record->node_count)};
    struct flow *flow = &source->flow;
    for (uint32_t node = 0; node < record->node_count; node++) {
        source->entries[node] = flow->count;
        flow->count += FIRST_IL_VERTEX + (uint32_t)bodies[node].size + 1;
    }
    flow->marks = ARENA_NEW(arena, uint16_t, flow->count);
    flow->marks[0] = flow->marks[EXIT_VERTEX] = FLOW_LANDMARK;
    struct builder builder = {arena, record, source, ARENA_NEW(arena, uint8_t, flow->count),
                              .vanished.arena = arena};
    note_calls(&builder);
    note_copies(&builder);
    if (record->tier != TIER_PRECOMPILED)
        visit_instructions(&builder, note_vanished);
    visit_instructions(&builder, link_instruction);
    link_nodes(&builder);
    graph_finish(arena, &flow->graph, flow->count);
    visit_instructions(&builder, mark_if_unreached);
}
