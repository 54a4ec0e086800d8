// A value may be dead in the frame that it would decide, and alive in another that it was passed
// from or to. So what is known goes outwards through the stack, and then inwards.
#include "plugin/analysis/stack_values.h"

#include "plugin/analysis/passed_values.h"

enum {
    HORIZON = 16,          // physical frames to either side of an ambiguous one
    FRAME_BUDGET = 100000, // IL instructions, for one physical frame in one direction
};

struct narrowing {
    struct arena *arena;
    struct tail_graph *graph;
    struct value_flow *flow;
    struct stack_link *links;
    struct frame_values **values; // NULL past the horizon
};

static bool is_open(const struct stack_link *link)
{
    const struct alternatives *alternatives = &link->explanation.alternatives;
    return !link->explanation.is_guess &&
           (alternatives->chains.count > 1 || alternatives->is_incomplete);
}

// Elsewhere the code may be halfway through giving its arguments new values, for a tail call.
static bool has_settled_variables(const struct stack_link *link)
{
    const struct span *span = link->caller.span;
    if (!span || span->kind == SPAN_TAIL_JUMP)
        return false;
    return span->kind != SPAN_PLAIN ||
           link->address ==
               link->caller.record->code_start + record_entry_offset(link->caller.record);
}

static bool calls_method(const struct stack_link *link)
{
    const struct span *span = link->caller.span;
    return span && span->kind == SPAN_CALL && link->callee.kind != CALLEE_NONE &&
           span->readings[0].has_exact_offset &&
           (span->readings[0].dispatch == DISPATCH_DIRECT ||
            span->readings[0].dispatch == DISPATCH_VIRTUAL);
}

static struct frame_values *read_values(const struct narrowing *narrowing,
                                        const struct frame_reader *reader,
                                        const struct stack_link *link)
{
    struct frame_values *values = ARENA_NEW(narrowing->arena, struct frame_values, 1);
    values->method = link->caller.record->nodes[0].method;
    values->ways = call_places(narrowing->arena, link->caller);
    if (has_settled_variables(link))
        values->known = value_flow_sight(narrowing->flow, narrowing->arena, values->method,
                                         reader->read(reader->context, narrowing->arena,
                                                      link->physical_index, link->caller.record));
    if (calls_method(link)) {
        struct check_clues clues = reader->read_clues(reader->context, link->physical_index);
        values->known.passed =
            passed_values_find(narrowing->arena, reader->memory, link->caller.record,
                               link->caller.span->offset, &clues);
    }
    return values;
}

static struct frame_values *callee_of(const struct narrowing *narrowing, uint32_t index)
{
    bool is_linked =
        index && narrowing->links[index].callee.kind == CALLEE_MANAGED &&
        narrowing->links[index].callee.record == narrowing->links[index - 1].caller.record;
    return is_linked ? narrowing->values[index - 1] : NULL;
}

// Keeps the alternatives that the values allow, and adds what all of them say of both frames.
static bool keep_possible(const struct narrowing *narrowing, uint32_t index,
                          struct explanation explanation)
{
    struct frame_values *caller = narrowing->values[index];
    struct frame_values *callee = callee_of(narrowing, index);
    struct alternatives kept = {0};
    struct chain_ends shared;
    for (uint32_t at = 0; at < explanation.alternatives.chains.count; at++) {
        struct frame_chain chain = explanation.alternatives.chains.items[at];
        struct chain_ends ends;
        if (!chain_values_allow(narrowing->flow, chain, caller, callee, &ends))
            continue;
        if (!kept.chains.count)
            shared = ends;
        known_arguments_widen(&shared.of_caller, &ends.of_caller);
        known_arguments_widen(&shared.of_callee, &ends.of_callee);
        *ARRAY_PUSH(narrowing->arena, &kept.chains) = chain;
    }
    if (!kept.chains.count)
        return false;
    known_arguments_confirm(&caller->known.arguments, &shared.of_caller);
    if (callee)
        known_arguments_confirm(&callee->known.arguments, &shared.of_callee);
    struct stack_link *link = &narrowing->links[index];
    link->is_narrowed = true;
    link->explanation = explanation;
    link->explanation.alternatives = caller->ways = kept;
    caller->callee = callee;
    return true;
}

static void narrow(const struct narrowing *narrowing, uint32_t index, bool may_search)
{
    const struct stack_link *link = &narrowing->links[index];
    narrowing->flow->budget = FRAME_BUDGET;
    if (!narrowing->values[index] || link->explanation.is_guess ||
        (!link->explanation.alternatives.is_incomplete &&
         keep_possible(narrowing, index, link->explanation)) ||
        !may_search || link->callee.kind == CALLEE_NONE)
        return;
    struct value_guide guide = {narrowing->flow, narrowing->values[index],
                                callee_of(narrowing, index)};
    struct explanation found =
        call_explain(narrowing->arena, narrowing->graph, link->caller, link->callee, &guide);
    if (!found.alternatives.is_incomplete)
        keep_possible(narrowing, index, found);
}

void stack_values_narrow(struct arena *arena, struct tail_graph *graph, struct value_flow *flow,
                         const struct frame_reader *reader, struct stack_link *links,
                         uint32_t count)
{
    struct narrowing narrowing = {arena, graph, flow, links,
                                  ARENA_NEW(arena, struct frame_values *, count + 1)};
    for (uint32_t open = 0, next = 0; open < count; open++) {
        if (!is_open(&links[open]))
            continue;
        if (next + HORIZON < open)
            next = open - HORIZON;
        for (; next < count && next <= open + HORIZON; next++)
            narrowing.values[next] = read_values(&narrowing, reader, &links[next]);
    }
    for (uint32_t index = 0; index < count; index++)
        narrow(&narrowing, index, false);
    for (uint32_t index = count; index-- > 0;)
        narrow(&narrowing, index, true);
}
