#include "jit/mono/recording.h"

#include "jit/base/map.h"
#include "jit/base/search.h"
#include "jit/base/sort.h"
#include "jit/mono/frames.h"
#include "jit/mono/handlers.h"
#include "jit/mono/publication.h"
#include "jit/mono/refusals.h"
#include "jit/mono/throw_stubs.h"
#include "jit/mono/variables.h"

struct recording {
    struct arena *arena;
    const struct attempts *attempts;
    uint32_t *node_of_attempt; // NO_NODE unless its code is in the method
    struct inline_node *nodes;
    struct node_evidence *evidence;
    struct map attempts_by_site;
    ARRAY(struct site) sites; // by node, then by IL offset; none of them was inlined
    ARRAY(struct decision) decisions;
    struct record record;
};

static struct place place_at(const struct recording *recording, uint32_t node, uint32_t il_offset)
{
    return (struct place){node, il_offset,
                          sequence_points_find(recording->evidence[node].points, il_offset)};
}

static struct error *add_node(struct recording *recording, const struct attempt *attempt,
                              uint32_t parent)
{
    const struct known_method *known = NULL;
    TRY(known_method(attempt->method, &known));
    uint32_t node = recording->record.node_count++;
    struct sequence_points points = publication_points(recording->arena, known);
    recording->evidence[node] = (struct node_evidence){attempt->il, points};
    recording->nodes[node] = (struct inline_node){
        .method = &known->method,
        .call_site = node ? place_at(recording, parent, attempt->il_offset)
                          : (struct place){NO_NODE, NO_IL_OFFSET},
        .opening = sequence_points_find(points, 0),
    };
    if (node)
        *ARRAY_PUSH(recording->arena, &recording->decisions) = (struct decision){
            recording->nodes[node].call_site, &known->method, OUTCOME_INLINED, node, ""};
    return NULL;
}

static struct error *add_nodes(struct recording *recording)
{
    struct arena *arena = recording->arena;
    uint32_t count = recording->attempts->all.count;
    recording->node_of_attempt = ARENA_NEW(arena, uint32_t, count);
    recording->record.nodes = recording->nodes = ARENA_NEW(arena, struct inline_node, count);
    recording->evidence = ARENA_NEW(arena, struct node_evidence, count);
    for (uint32_t index = 0; index < count; index++) {
        const struct attempt *attempt = &recording->attempts->all.items[index];
        uint32_t parent = recording->node_of_attempt[attempt->parent];
        recording->node_of_attempt[index] = NO_NODE;
        if (parent == NO_NODE || attempt->state == ATTEMPT_OFFERED)
            continue;
        if (index)
            map_insert(&recording->attempts_by_site, node_key(parent, attempt->il_offset))
                ->pointer = (void *)attempt;
        if (attempt->state != ATTEMPT_INLINED)
            continue;
        recording->node_of_attempt[index] = recording->record.node_count;
        TRY(add_node(recording, attempt, parent));
    }
    return NULL;
}

static const struct attempt *attempt_at(const struct recording *recording, uint32_t node,
                                        uint32_t il_offset)
{
    const struct map_entry *entry =
        map_find(&recording->attempts_by_site, node_key(node, il_offset));
    return entry ? entry->pointer : NULL;
}

static uint64_t key_of_site(const struct site *site)
{
    return node_key(site->node, site->instruction.offset);
}

static int compare_keys(const void *first, const void *second)
{
    uint64_t left = *(const uint64_t *)first;
    uint64_t right = *(const uint64_t *)second;
    return (left > right) - (left < right);
}

static struct error *add_site(struct recording *recording, uint32_t node, uint32_t il_offset)
{
    const struct attempt *attempt = attempt_at(recording, node, il_offset);
    if (attempt && attempt->state == ATTEMPT_INLINED)
        return NULL;
    struct site *site = ARRAY_PUSH(recording->arena, &recording->sites);
    site->node = node;
    TRY(site_read(known_of(&recording->nodes[node]), recording->evidence[node].il, il_offset,
                  site));
    recording->sites.count -= !site->callee && site->dispatch != DISPATCH_INDIRECT;
    return NULL;
}

// Also renames the marks' attempts to nodes.
static struct error *find_sites(struct recording *recording, code_marks marks)
{
    uint64_t *keys = arena_take(recording->arena, marks.count, sizeof(*keys));
    uint32_t count = 0;
    for (struct code_mark *mark = marks.items; mark < marks.items + marks.count; mark++) {
        mark->node = recording->node_of_attempt[mark->node];
        if (mark->node == NO_NODE)
            return error_create("Mono emitted code of an inline that it had abandoned");
        keys[count] = node_key(mark->node, mark->il_offset);
        count += (!count || keys[count] != keys[count - 1]) &&
                 site_is_at(recording->evidence[mark->node].il, mark->il_offset);
    }
    SORT(keys, count, compare_keys);
    ARRAY_RESERVE(recording->arena, &recording->sites, count);
    for (uint32_t index = 0; index < count; index++) {
        if (!index || keys[index] != keys[index - 1])
            TRY(add_site(recording, node_of_key(keys[index]), (uint32_t)keys[index]));
    }
    return NULL;
}

static void state_facts(struct recording *recording)
{
    uint32_t count = recording->sites.count;
    struct token_fact *facts = ARENA_NEW(recording->arena, struct token_fact, count);
    struct taken_address *pointed_to = ARENA_NEW(recording->arena, struct taken_address, count);
    recording->record.pointed_to = pointed_to;
    for (uint32_t index = 0; index < count; index++) {
        const struct site *site = &recording->sites.items[index];
        const struct method *callee = site->callee ? &site->callee->method : NULL;
        if (site->dispatch == DISPATCH_NONE) {
            pointed_to[recording->record.pointed_to_count++].method = callee;
            continue;
        }
        struct node_evidence *node = &recording->evidence[site->node];
        if (node->fact_count++ == 0)
            node->facts = facts;
        *facts++ = (struct token_fact){
            .il_offset = site->instruction.offset,
            .kind = FACT_CALL,
            .callee = callee,
            .dispatch = site->dispatch,
            .table_displacement = -1,
        };
    }
}

static void decide(struct recording *recording, const struct site *site, bool is_jump)
{
    uint32_t il_offset = site->instruction.offset;
    struct decision decision = {place_at(recording, site->node, il_offset),
                                site->callee ? &site->callee->method : NULL, OUTCOME_REFUSED,
                                NO_NODE};
    const struct attempt *attempt = attempt_at(recording, site->node, il_offset);
    decision.reason_is_derived = !attempt || !attempt->reason;
    decision.reason = !attempt                   ? refusal_derive(&recording->record, site)
                      : attempt->reason          ? attempt->reason
                      : attempt->was_read_to_end ? "cost over the limit"
                                                 : "callee could not be imported";
    if (recording->record.tier == TIER_OPTIMIZED)
        *ARRAY_PUSH(recording->arena, &recording->decisions) = decision;
    if (!is_jump && !site->has_tail_prefix)
        return;
    decision.outcome = is_jump ? OUTCOME_TAIL_CALLED : OUTCOME_TAIL_CALL_REFUSED;
    decision.reason = is_jump ? "" : "tail call not supported here";
    decision.reason_is_derived = !is_jump;
    *ARRAY_PUSH(recording->arena, &recording->decisions) = decision;
}

// A site with no call instruction is an intrinsic, which was neither inlined nor refused.
static void decide_calls(struct recording *recording)
{
    const struct record *record = &recording->record;
    uint8_t *kinds = ARENA_NEW(recording->arena, uint8_t, recording->sites.count);
    for (uint32_t index = 0; recording->sites.count && index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        if (span->kind != SPAN_CALL && span->kind != SPAN_TAIL_JUMP)
            continue;
        const struct reading *reading = &span->readings[0];
        const struct site *sites = recording->sites.items;
        uint64_t key = node_key(reading->place.node, reading->place.il_offset);
        uint32_t found = COUNT_LEADING(at, recording->sites.count, key_of_site(&sites[at]) < key);
        if (found < recording->sites.count && key_of_site(&sites[found]) == key &&
            reading->dispatch != DISPATCH_HELPER)
            kinds[found] = span->kind;
    }
    for (uint32_t index = 0; index < recording->sites.count; index++)
        if (kinds[index] != SPAN_PLAIN && recording->sites.items[index].dispatch != DISPATCH_NONE)
            decide(recording, &recording->sites.items[index], kinds[index] == SPAN_TAIL_JUMP);
}

struct error *recording_publish(struct arena *arena, const struct compile *compile,
                                const struct attempts *attempts, const struct origins *origins,
                                struct class_cache *classes)
{
    struct bytes code = {compile->native_code, compile->code_len};
    struct recording recording = {arena, attempts, .attempts_by_site.arena = arena};
    struct record *record = &recording.record;
    record->code_start = (uintptr_t)code.data;
    record->code_size = compile->code_len;
    record->tier = compile->opt & OPTIMIZE_INLINE ? TIER_OPTIMIZED : TIER_UNOPTIMIZED;

    code_marks marks = {0};
    ARRAY_RESERVE(arena, &marks, origins->emitted_count + 1);
    TRY(origins_mark(origins, arena, compile, &marks));
    uint32_t throw_stubs = throw_stubs_mark(arena, code, &marks);
    TRY(add_nodes(&recording));
    TRY(find_sites(&recording, marks));
    state_facts(&recording);
    frames_describe(arena, CODE_ORDINARY, marks, record);
    struct evidence evidence = {code, recording.evidence, marks.items, marks.count,
                                true, throw_stubs};
    attribute_code(arena, &evidence, record);
    variables_of_compilation(arena, compile, classes, record);
    // What Mono does in its own wrappers is none of the user's business.
    bool is_wrapper = recording.nodes[0].method->flags & METHOD_STUB;
    if (!is_wrapper)
        handlers_describe(arena, compile, marks, throw_stubs, record);
    if (!is_wrapper || record->node_count > 1)
        decide_calls(&recording);
    record->decisions = recording.decisions.items;
    record->decision_count = recording.decisions.count;
    publication_add(record, compile->domain);
    return NULL;
}
