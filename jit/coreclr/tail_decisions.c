#include "jit/coreclr/tail_decisions.h"

#include "jit/metadata/il.h"

struct tail_site {
    uint32_t node;
    const struct token_fact *fact;
    bool jumps;
    bool is_taken;
};

typedef ARRAY(struct tail_site) tail_sites;

static bool returns_after(struct bytes il, uint32_t call_offset)
{
    struct il_instruction call;
    struct il_instruction next;
    return il_decode(il, call_offset, &call) && call.opcode != IL_NEWOBJ &&
           il_decode(il, call_offset + call.size, &next) && next.opcode == IL_RET;
}

// The calls that remain in the code and after which the root has nothing left to do.
static tail_sites find_tail_sites(struct arena *arena, const struct inline_history *history)
{
    struct map inlined = {.arena = arena};
    bool *is_last = ARENA_NEW(arena, bool, history->nodes.count);
    is_last[0] = true;
    for (uint32_t node = 1; node < history->nodes.count; node++) {
        struct place site = history->nodes.items[node].call_site;
        map_insert(&inlined, node_key(site.node, site.il_offset));
        is_last[node] = is_last[site.node] &&
                        returns_after(history->evidence.items[site.node].il, site.il_offset);
    }
    tail_sites sites = {0};
    for (uint32_t node = 0; node < history->nodes.count; node++) {
        const struct node_evidence *evidence = &history->evidence.items[node];
        for (uint32_t index = 0; is_last[node] && index < evidence->fact_count; index++) {
            const struct token_fact *fact = &evidence->facts[index];
            if (fact->kind == FACT_CALL && returns_after(evidence->il, fact->il_offset) &&
                (fact->dispatch != DISPATCH_DIRECT ||
                 !map_find(&inlined, node_key(node, fact->il_offset))))
                *ARRAY_PUSH(arena, &sites) = (struct tail_site){.node = node, .fact = fact};
        }
    }
    return sites;
}

void tail_decisions_note_loops(const struct trace *trace, struct inline_history *history)
{
    bool has_loop = false;
    for (uint32_t index = 0; index < trace->late_tail_verdicts.count; index++)
        has_loop |= trace->late_tail_verdicts.items[index].result == JIT_TAIL_CALL_LOOP;
    for (uint32_t node = 0; has_loop && node < history->nodes.count; node++) {
        const struct node_evidence *evidence = &history->evidence.items[node];
        for (uint32_t index = 0; index < evidence->fact_count; index++) {
            struct token_fact *fact = (struct token_fact *)&evidence->facts[index];
            fact->became_loop = fact_may_call(fact, history->nodes.items[0].method) &&
                                returns_after(evidence->il, fact->il_offset);
        }
    }
}

static void note_jumps(struct arena *arena, const struct record *record, tail_sites *sites)
{
    struct map jumps = {.arena = arena};
    for (uint32_t index = 0; index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        for (uint32_t at = 0; span->kind == SPAN_TAIL_JUMP && at < span->reading_count; at++)
            map_insert(&jumps,
                       node_key(span->readings[at].place.node, span->readings[at].place.il_offset));
    }
    for (uint32_t index = 0; index < sites->count; index++) {
        struct tail_site *site = &sites->items[index];
        site->jumps = map_find(&jumps, node_key(site->node, site->fact->il_offset));
    }
}

// Each site has one verdict, unless the JIT cloned it.
static struct tail_site *choose_site(tail_sites *sites, const struct method *callee, bool jumps)
{
    enum {
        PERFECT = 4,
    };
    struct tail_site *best = NULL;
    int best_score = 0;
    for (uint32_t index = 0; index < sites->count && best_score < PERFECT; index++) {
        struct tail_site *site = &sites->items[index];
        if (callee ? !fact_may_call(site->fact, callee)
                   : site->fact->dispatch == DISPATCH_DIRECT && site->jumps != jumps)
            continue;
        int score = 1 + 2 * !site->is_taken + (site->jumps == jumps);
        if (score > best_score) {
            best = site;
            best_score = score;
        }
    }
    return best;
}

void tail_decisions_add(struct naming *naming, struct inline_history *history,
                        const struct record *record)
{
    struct trace *trace = naming->trace;
    if (!trace->late_tail_verdicts.count)
        return;
    tail_sites sites = find_tail_sites(&trace->arena, history);
    note_jumps(&trace->arena, record, &sites);
    for (uint32_t index = 0; index < trace->late_tail_verdicts.count; index++) {
        struct decision *decision =
            inline_history_decide(naming, history, &trace->late_tail_verdicts.items[index],
                                  (struct place){NO_NODE, NO_IL_OFFSET, {0}});
        struct tail_site *site =
            choose_site(&sites, decision->callee, decision->outcome == OUTCOME_TAIL_CALLED);
        if (site) {
            site->is_taken = true;
            decision->site = inline_history_place(history, site->node, site->fact->il_offset);
        }
    }
}
