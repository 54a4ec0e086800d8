// The JIT reports an attempt to inline with no call site. But it makes its attempts in the order of
// the statements, walking on into each inlinee that it puts in. We keep the candidates in that same
// order, so an attempt belongs to the next candidate with its callee.
#include "jit/coreclr/inline_history.h"

#include "jit/coreclr/methods.h"

// A candidate for inlining, or a virtual call that may yet become one.
struct stop {
    struct stop *next;
    uintptr_t callee;
    uint32_t node;
    struct token_fact *fact;
    bool is_candidate;
    bool is_done;
    bool is_uncertain;
    const struct stop *rival; // a later call that the same event might have been about
};

struct replay {
    struct naming *naming;
    struct arena *arena;
    struct inline_history *history;
    const uint32_t *parents; // by the runtime's own tree; NULL without one
    struct stop start;
    struct stop *position;
    struct stop *devirtualized;         // by the last such event
    ARRAY(const struct stop *) origins; // of each node
};

struct place inline_history_place(const struct inline_history *history, uint32_t node,
                                  uint32_t il_offset)
{
    struct place place = {node, il_offset, {0}};
    if (node != NO_NODE && il_offset != NO_IL_OFFSET)
        place.position = sequence_points_find(history->evidence.items[node].points, il_offset);
    return place;
}

static enum outcome outcome_of(const struct trace_verdict *verdict)
{
    if (!verdict->is_tail_call)
        return verdict->result == JIT_INLINED ? OUTCOME_INLINED : OUTCOME_REFUSED;
    if (verdict->result == JIT_TAIL_CALL_REFUSED)
        return OUTCOME_TAIL_CALL_REFUSED;
    return verdict->result == JIT_TAIL_CALL_LOOP ? OUTCOME_TAIL_LOOP : OUTCOME_TAIL_CALLED;
}

struct decision *inline_history_decide(struct naming *naming, struct inline_history *history,
                                       const struct trace_verdict *verdict, struct place site)
{
    struct decision *decision = ARRAY_PUSH(&naming->trace->arena, &history->decisions);
    *decision = (struct decision){.site = site,
                                  .callee = naming_find(naming, verdict->callee),
                                  .outcome = outcome_of(verdict),
                                  .inlined_node = NO_NODE,
                                  .reason = verdict->reason ? verdict->reason : ""};
    return decision;
}

static bool is_candidacy(const struct trace_verdict *verdict)
{
    return !verdict->is_tail_call && verdict->result == JIT_INLINE_CANDIDATE;
}

static uint32_t offset_of_verdict(const struct trace_import *import,
                                  const struct trace_verdict *verdict)
{
    if (verdict->token >= import->tokens.count)
        return NO_IL_OFFSET;
    const struct trace_token *token = &import->tokens.items[verdict->token];
    return token->offset_is_uncertain ? NO_IL_OFFSET : token->fact.il_offset;
}

static struct stop *add_stop(struct replay *replay, struct stop *after, struct stop stop)
{
    stop.next = after->next;
    after->next = arena_copy(replay->arena, &stop, sizeof(stop));
    return after->next;
}

static void add_stops(struct replay *replay, const struct trace_import *import,
                      struct import_facts facts, uint32_t node)
{
    uint32_t *first_verdicts = ARENA_NEW(replay->arena, uint32_t, import->tokens.count);
    for (uint32_t index = import->verdicts.count; index-- > 0;) {
        if (import->verdicts.items[index].token < import->tokens.count)
            first_verdicts[import->verdicts.items[index].token] = index;
    }
    struct stop *last = replay->position;
    for (uint32_t index = 0; index < facts.count; index++) {
        uint32_t token_index = facts.tokens[index];
        const struct trace_token *token = &import->tokens.items[token_index];
        struct stop stop = {
            .node = node, .fact = &facts.items[index], .is_uncertain = token->offset_is_uncertain};
        for (uint32_t at = first_verdicts[token_index];
             at < import->verdicts.count && import->verdicts.items[at].token == token_index; at++) {
            stop.callee = import->verdicts.items[at].callee;
            stop.is_candidate = is_candidacy(&import->verdicts.items[at]);
            if (stop.is_candidate)
                last = add_stop(replay, last, stop);
        }
        stop.callee = token->callee;
        stop.is_candidate = false;
        if (token->fact.dispatch == DISPATCH_VIRTUAL)
            last = add_stop(replay, last, stop);
    }
}

static void add_taken_addresses(struct replay *replay, const struct trace_import *import)
{
    const struct trace_token *tokens = import->tokens.items;
    for (uint32_t index = 0; index < import->tokens.count; index++) {
        if (!tokens[index].takes_address)
            continue;
        const struct method *next = index + 1 < import->tokens.count
                                        ? naming_find(replay->naming, tokens[index + 1].callee)
                                        : NULL;
        bool makes_delegate =
            next && next->flags & METHOD_NATIVE && strcmp(next->name, ".ctor") == 0;
        *ARRAY_PUSH(replay->arena, &replay->history->pointed_to) = (struct taken_address){
            naming_find(replay->naming, tokens[index].callee), makes_delegate ? next : NULL};
    }
}

static void add_node(struct replay *replay, struct trace_import *import, struct place call_site,
                     const struct stop *origin)
{
    struct inline_history *history = replay->history;
    const struct method *method = naming_find(replay->naming, import->verdict.callee);
    if (!method)
        return;
    uint32_t node = history->nodes.count;
    struct sequence_points points = coreclr_method_points(method);
    struct import_facts facts = trace_facts(replay->naming, import);
    *ARRAY_PUSH(replay->arena, &history->nodes) =
        (struct inline_node){method, call_site, sequence_points_find(points, 0)};
    *ARRAY_PUSH(replay->arena, &history->evidence) =
        (struct node_evidence){.il = import->il,
                               .points = points,
                               .facts = facts.items,
                               .fact_count = facts.count,
                               .blocks = import->blocks.items,
                               .block_count = import->blocks.count};
    *ARRAY_PUSH(replay->arena, &replay->origins) = origin;

    for (uint32_t index = 0; index < import->verdicts.count; index++) {
        const struct trace_verdict *verdict = &import->verdicts.items[index];
        if (!is_candidacy(verdict))
            inline_history_decide(
                replay->naming, history, verdict,
                inline_history_place(history, node, offset_of_verdict(import, verdict)));
    }
    add_taken_addresses(replay, import);
    add_stops(replay, import, facts, node);
}

// The JIT judged these calls while it read an inlinee that it then gave up on: they are in no node.
static void add_abandoned_decisions(struct replay *replay, const struct trace_import *import)
{
    for (uint32_t index = 0; index < import->verdicts.count; index++) {
        const struct trace_verdict *verdict = &import->verdicts.items[index];
        if (!is_candidacy(verdict))
            inline_history_decide(replay->naming, replay->history, verdict,
                                  inline_history_place(replay->history, NO_NODE, NO_IL_OFFSET));
    }
}

static struct stop *find_candidate(struct stop *from, uintptr_t callee, uint32_t parent)
{
    for (struct stop *stop = from; stop; stop = stop->next) {
        if (stop->is_candidate && !stop->is_done && stop->callee == callee &&
            (parent == NO_NODE || stop->node == parent))
            return stop;
    }
    return NULL;
}

static struct place place_of_stop(const struct replay *replay, const struct stop *stop,
                                  uint32_t node_if_unknown)
{
    return inline_history_place(replay->history, stop ? stop->node : node_if_unknown,
                                stop ? stop->fact->il_offset : NO_IL_OFFSET);
}

static void replay_attempt(struct replay *replay, struct trace_import *attempt)
{
    bool inlined = attempt->verdict.result == JIT_INLINED;
    uint32_t node = replay->history->nodes.count;
    uint32_t parent = inlined && replay->parents ? replay->parents[node] : NO_NODE;
    struct stop *stop = find_candidate(replay->position, attempt->verdict.callee, parent);
    if (!stop)
        stop = find_candidate(&replay->start, attempt->verdict.callee, parent);
    if (stop) {
        stop->is_done = true;
        stop->fact->was_candidate = true;
        stop->fact->never_returns |= attempt->verdict.reason && !inlined &&
                                     strcmp(attempt->verdict.reason, "does not return") == 0;
        replay->position = stop;
    }
    struct place site = place_of_stop(replay, stop, inlined && parent == NO_NODE ? 0 : parent);
    inline_history_decide(replay->naming, replay->history, &attempt->verdict, site)->inlined_node =
        inlined ? node : NO_NODE;
    if (inlined)
        add_node(replay, attempt, site, stop);
    else
        add_abandoned_decisions(replay, attempt);
}

// The walk cannot have passed a candidate without an attempt.
static struct stop *find_virtual_call(struct stop *after, uintptr_t callee)
{
    for (struct stop *stop = after->next; stop; stop = stop->next) {
        if (stop->is_candidate && !stop->is_done)
            break;
        if (!stop->is_candidate && stop->callee == callee)
            return stop;
    }
    return NULL;
}

static void replay_devirtualization(struct replay *replay, uintptr_t callee)
{
    struct stop *stop = find_virtual_call(replay->position, callee);
    replay->devirtualized = stop;
    if (!stop)
        return;
    stop->is_done = true;
    stop->rival = find_virtual_call(stop, callee);
    replay->position = stop;
}

static void replay_late_verdict(struct replay *replay, const struct trace_verdict *verdict)
{
    struct stop *call = replay->devirtualized;
    if (!is_candidacy(verdict)) {
        inline_history_decide(replay->naming, replay->history, verdict,
                              place_of_stop(replay, call, NO_NODE));
    } else if (call) {
        struct stop candidate = *call;
        candidate.callee = verdict->callee;
        candidate.is_candidate = true;
        candidate.is_done = false;
        add_stop(replay, call, candidate);
    }
}

static bool is_uncertain(const struct stop *origin)
{
    if (!origin || origin->is_uncertain)
        return true;
    for (const struct stop *rival = origin->rival; rival; rival = rival->rival) {
        if (!rival->is_done)
            return true;
    }
    return false;
}

// The runtime's tree numbers its nodes in the order of their attempts, as we do. On .NET 8 a failed
// attempt cuts its list of siblings short, which leaves some parents unknown.
static struct error *read_parents(struct replay *replay, const struct trace *trace)
{
    uint32_t count = 1;
    for (uint32_t index = 0; index < trace->walk.count; index++)
        count += trace->walk.items[index].kind == WALK_ATTEMPT &&
                 trace->walk.items[index].verdict.result == JIT_INLINED;
    if (count != trace->tree_size)
        return error_create("the JIT's inline tree has %u nodes, but it reported %u",
                            trace->tree_size, count);
    uint32_t *parents = ARENA_NEW(replay->arena, uint32_t, count);
    memset(parents, 0xff, count * sizeof(*parents));
    for (uint32_t node = 0; node < count; node++) {
        for (uint32_t child = trace->tree[node].child;
             child > node && child < count && parents[child] == NO_NODE;
             child = trace->tree[child].sibling)
            parents[child] = node;
    }
    replay->parents = parents;
    return NULL;
}

struct error *inline_history_replay(struct naming *naming, struct inline_history *history)
{
    struct trace *trace = naming->trace;
    struct replay replay = {.naming = naming, .arena = &trace->arena, .history = history};
    replay.position = &replay.start;
    // A JIT that falls back to unoptimized code starts again, and its first try is void.
    uint32_t event_count = trace->switches & JIT_SWITCHED_TO_UNOPTIMIZED ? 0 : trace->walk.count;
    if (trace->tree && event_count)
        TRY(read_parents(&replay, trace));

    add_node(&replay, &trace->root, (struct place){NO_NODE, NO_IL_OFFSET, {0}}, NULL);
    for (uint32_t index = 0; index < event_count && !naming->error; index++) {
        const struct walk_event *event = &trace->walk.items[index];
        if (event->kind == WALK_ATTEMPT)
            replay_attempt(&replay, event->attempt);
        else if (event->kind == WALK_DEVIRTUALIZED)
            replay_devirtualization(&replay, event->verdict.callee);
        else
            replay_late_verdict(&replay, &event->verdict);
    }
    for (uint32_t node = 1; node < history->nodes.count; node++)
        history->evidence.items[node].call_site_is_uncertain =
            is_uncertain(replay.origins.items[node]);
    return NULL;
}
