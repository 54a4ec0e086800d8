#include "jit/attribution/scope.h"

enum {
    LARGEST_SCOPE = 1000, // steps visited
    LEAVES_CODE = STEP_COMPUTES | STEP_THROWS | STEP_ACCESSES | STEP_USES_HELPER,
};

// Returns whether `into` changed. `is_reached` tells no marks yet from any statement.
static bool merge_marks(struct reaching_marks *into, bool *is_reached,
                        const struct reaching_marks *from)
{
    uint32_t count_before = into->count;
    if (!*is_reached) {
        *is_reached = true;
        *into = *from;
        return true;
    }
    if (!from->count)
        into->count = 0;
    for (uint32_t index = 0; index < from->count && into->count; index++) {
        uint32_t known = 0;
        while (known < into->count && into->steps[known] != from->steps[index])
            known++;
        if (known == MOST_REACHING_MARKS)
            into->count = 0;
        else if (known == into->count)
            into->steps[into->count++] = from->steps[index];
    }
    return into->count != count_before;
}

static struct reaching_marks one_mark(uint32_t step)
{
    return (struct reaching_marks){{step}, step != NOWHERE};
}

// Gives each event that follows a mark in its own block that mark. Returns for each block the
// offset of its first mark, or NOWHERE.
static uint32_t *apply_own_marks(struct matching *matching)
{
    const struct evidence *evidence = matching->evidence;
    struct code_graph *code = &matching->code;
    uint32_t *first_marks = ARENA_NEW(matching->arena, uint32_t, code->blocks.count);
    uint32_t next = 0;
    for (uint32_t number = 0; number < code->blocks.count; number++) {
        struct code_block *block = &code->blocks.items[number];
        first_marks[number] = NOWHERE;
        for (uint32_t index = block->first; index < block->end; index++) {
            const struct code_instruction *instruction = &code->instructions.items[index];
            for (;
                 next < evidence->mark_count && evidence->marks[next].offset <= instruction->offset;
                 next++) {
                block->marks_at_end = one_mark(matching->il.mark_steps[next]);
                if (block->marks_at_end.count)
                    matching->parts_with_mark[block->marks_at_end.steps[0]] |=
                        1U << block->is_in_funclet;
                if (first_marks[number] == NOWHERE)
                    first_marks[number] = instruction->offset;
            }
            if (instruction->event != NOWHERE)
                code->events.items[instruction->event].marks = block->marks_at_end;
        }
    }
    return first_marks;
}

void scope_spread_marks(struct matching *matching)
{
    struct code_graph *code = &matching->code;
    struct code_block *blocks = code->blocks.items;
    matching->parts_with_mark = ARENA_NEW(matching->arena, uint8_t, matching->il.steps.count);
    const uint32_t *first_marks = apply_own_marks(matching);
    bool *is_reached = ARENA_NEW(matching->arena, bool, code->blocks.count);
    index_array pending = {0};
    for (uint32_t number = code->blocks.count; number-- > 0;) {
        is_reached[number] = !number || !graph_neighbours(&code->flow, number, BACKWARD).count;
        if (is_reached[number] || first_marks[number] != NOWHERE)
            *ARRAY_PUSH(matching->arena, &pending) = number;
    }
    if (code->blocks.count && matching->record->tier != TIER_OSR)
        blocks[0].marks_at_start = one_mark(0);
    while (pending.count) {
        uint32_t number = pending.items[--pending.count];
        if (first_marks[number] == NOWHERE)
            blocks[number].marks_at_end = blocks[number].marks_at_start;
        struct index_list successors = graph_neighbours(&code->flow, number, FORWARD);
        for (uint32_t index = 0; index < successors.count; index++) {
            uint32_t next = successors.items[index];
            if (merge_marks(&blocks[next].marks_at_start, &is_reached[next],
                            &blocks[number].marks_at_end) &&
                first_marks[next] == NOWHERE)
                *ARRAY_PUSH(matching->arena, &pending) = next;
        }
    }
    for (uint32_t index = 0; index < code->events.count; index++) {
        struct event *event = &code->events.items[index];
        if (code->instructions.items[event->instruction].offset < first_marks[event->block])
            event->marks = blocks[event->block].marks_at_start;
    }
}

struct flood {
    struct matching *matching;
    struct scope *scope;
    uint8_t parts; // of the code that have its mark
    uint32_t visited;
    index_array inlinee_exits;
    index_array next_marks;
};

static void include(struct flood *flood, uint32_t step)
{
    flood->scope->is_cut_short |= ++flood->visited > LARGEST_SCOPE;
    if (matching_step(flood->matching, step)->traits & LEAVES_CODE)
        *ARRAY_PUSH(flood->matching->arena, &flood->scope->steps) = step;
}

// The exit of the inlinee that holds `inner`, if the statement at `mark` calls that inlinee.
static uint32_t exit_of_own_inlinee(const struct matching *matching, const struct step *mark,
                                    const struct step *inner)
{
    const struct inline_node *nodes = matching->record->nodes;
    uint32_t node = inner->node;
    while (node > mark->node && nodes[node].call_site.node != mark->node)
        node = nodes[node].call_site.node;
    if (node <= mark->node || node == NO_NODE || matching->il.entries[node] == NOWHERE ||
        matching_step(matching, matching->il.entries[node])->statement != mark->statement)
        return NOWHERE;
    return matching->il.exits[node];
}

// A finally block is cloned, and a mark may be in only one of the copies.
static bool ends_scope(const struct flood *flood, uint32_t number)
{
    const struct matching *matching = flood->matching;
    const struct step *step = matching_step(matching, number);
    bool may_lack_mark = step->handler == IN_FINALLY && matching->is_optimized &&
                         flood->parts & ~matching->parts_with_mark[number];
    return step->traits & STEP_MARKED && !may_lack_mark;
}

// A statement that inlines a call is split, and the part after the call repeats the mark. So the
// flood goes on past such an inlinee's own marks.
static void flood_forward(struct flood *flood, uint32_t start)
{
    struct matching *matching = flood->matching;
    struct graph *flow = &matching->il.flow;
    graph_begin_search(flow);
    graph_offer(flow, start);
    for (uint32_t at; !flood->scope->is_cut_short && (at = graph_take(flow)) != NOWHERE;) {
        const struct step *step = matching_step(matching, at);
        if (at == start || !ends_scope(flood, at)) {
            include(flood, at);
            graph_offer_neighbours(flow, at, FORWARD);
            continue;
        }
        *ARRAY_PUSH(matching->arena, &flood->next_marks) = at;
        uint32_t exit = exit_of_own_inlinee(matching, matching_step(matching, start), step);
        if (exit != NOWHERE) {
            graph_offer(flow, exit);
            *ARRAY_PUSH(matching->arena, &flood->inlinee_exits) = exit;
        }
    }
}

// Goes on where `flood_forward` stopped, through the parts of the next statements that the JIT
// may have put before their marks.
static void flood_spills(struct flood *flood)
{
    struct matching *matching = flood->matching;
    struct graph *flow = &matching->il.flow;
    for (uint32_t index = 0; index < flood->next_marks.count; index++)
        graph_offer_neighbours(flow, flood->next_marks.items[index], FORWARD);
    for (uint32_t at; !flood->scope->is_cut_short && (at = graph_take(flow)) != NOWHERE;) {
        const struct step *step = matching_step(matching, at);
        if (step->may_precede_mark || !(step->traits & ~STEP_USES_HELPER)) {
            include(flood, at);
            graph_offer_neighbours(flow, at, FORWARD);
        }
    }
}

// Only the computing of a value moves to a later statement, and never past a call without one.
static void flood_backward(struct flood *flood, struct index_list starts, index_array *earlier)
{
    struct matching *matching = flood->matching;
    struct graph *flow = &matching->il.flow;
    graph_begin_search(flow);
    for (uint32_t index = 0; index < starts.count; index++)
        graph_offer_neighbours(flow, starts.items[index], BACKWARD);
    for (uint32_t at; !flood->scope->is_cut_short && (at = graph_take(flow)) != NOWHERE;) {
        const struct step *step = matching_step(matching, at);
        bool is_statement = step->traits & STEP_CALLS && !(step->traits & STEP_HAS_COPY) &&
                            !step->fact->returns_value && !step->fact->may_be_expanded;
        if (ends_scope(flood, at) || is_statement)
            continue;
        flood->scope->is_cut_short |= ++flood->visited > LARGEST_SCOPE;
        if (step->traits & LEAVES_CODE)
            *ARRAY_PUSH(matching->arena, earlier) = at;
        graph_offer_neighbours(flow, at, BACKWARD);
    }
}

static void append_new(struct matching *matching, struct scope *scope, const index_array *steps)
{
    for (uint32_t index = 0; index < steps->count; index++) {
        if (!matching->tallies[steps->items[index]]++)
            *ARRAY_PUSH(matching->arena, &scope->steps) = steps->items[index];
    }
}

static void clear_tallies(struct matching *matching, const index_array *steps)
{
    for (uint32_t index = 0; index < steps->count; index++)
        matching->tallies[steps->items[index]] = 0;
}

const struct scope *scope_of(struct matching *matching, uint32_t marked_step)
{
    if (matching->scopes[marked_step])
        return matching->scopes[marked_step];
    struct scope *scope = matching->scopes[marked_step] =
        ARENA_NEW(matching->arena, struct scope, 1);
    struct flood flood = {matching, scope,
                          marked_step ? matching->parts_with_mark[marked_step] : 1};
    flood_forward(&flood, marked_step);
    scope->own_count = scope->steps.count;
    flood_spills(&flood);
    scope->moved_count = scope->steps.count;
    if (!matching->is_optimized)
        return scope;

    for (uint32_t index = 0; index < scope->steps.count; index++)
        matching->tallies[scope->steps.items[index]] = 1;
    index_array earlier = {0};
    flood_backward(&flood,
                   (struct index_list){flood.inlinee_exits.items, flood.inlinee_exits.count},
                   &earlier);
    append_new(matching, scope, &earlier);
    scope->moved_count = scope->steps.count;
    earlier.count = 0;
    flood_backward(&flood, (struct index_list){&marked_step, 1}, &earlier);
    append_new(matching, scope, &earlier);
    // The steps came nearest first, and those of a marked statement are its own to show.
    while (scope->moved_count < scope->steps.count) {
        const struct step *step = matching_step(matching, scope->steps.items[scope->moved_count]);
        if (step->is_in_marked_statement)
            break;
        scope->moved_count++;
    }
    clear_tallies(matching, &scope->steps);
    return scope;
}

// Counts in `tallies` how many of the marks' scopes hold each step that `scratch` then lists.
static bool tally_scopes(struct matching *matching, const struct reaching_marks *marks,
                         uint32_t traits)
{
    const struct scope *scopes[MOST_REACHING_MARKS];
    matching->scratch.count = 0;
    for (uint32_t mark = 0; mark < marks->count; mark++) {
        scopes[mark] = scope_of(matching, marks->steps[mark]);
        if (scopes[mark]->is_cut_short)
            return false;
    }
    for (uint32_t mark = 0; mark < marks->count; mark++) {
        for (uint32_t index = 0; index < scopes[mark]->steps.count; index++) {
            uint32_t step = scopes[mark]->steps.items[index];
            if (matching_step(matching, step)->traits & traits && !matching->tallies[step]++)
                *ARRAY_PUSH(matching->arena, &matching->scratch) = step;
        }
    }
    return marks->count;
}

index_array *scope_collect(struct matching *matching, const struct reaching_marks *marks,
                           uint32_t traits)
{
    tally_scopes(matching, marks, traits);
    clear_tallies(matching, &matching->scratch);
    return &matching->scratch;
}

static unsigned scope_score(const struct matching *matching, const void *subject, uint32_t step)
{
    const struct reaching_marks *marks = subject;
    return (matching->tallies[step] > 0) + (matching->tallies[step] == marks->count);
}

bool scope_filter(struct matching *matching, const struct reaching_marks *marks, index_array *steps)
{
    if (!tally_scopes(matching, marks, LEAVES_CODE))
        return false;
    bool found = matching_keep_best(matching, steps, scope_score, marks);
    clear_tallies(matching, &matching->scratch);
    return found;
}

bool scope_may_hold(struct matching *matching, const struct reaching_marks *marks, uint32_t step)
{
    bool holds = !tally_scopes(matching, marks, LEAVES_CODE) || matching->tallies[step];
    clear_tallies(matching, &matching->scratch);
    return holds;
}

static bool is_at_home(struct matching *matching, const struct event *event, uint32_t step)
{
    for (uint32_t mark = 0; mark < event->marks.count; mark++) {
        const struct scope *scope = scope_of(matching, event->marks.steps[mark]);
        for (uint32_t index = 0; !scope->is_cut_short && index < scope->own_count; index++) {
            if (scope->steps.items[index] == step)
                return true;
        }
    }
    return false;
}

static bool is_sure_call(const struct event *event)
{
    return event->kind == EVENT_CALL && !event->is_approximate;
}

bool scope_send_steps_home(struct matching *matching)
{
    struct event *events = matching->code.events.items;
    uint32_t count = matching->code.events.count;
    index_array open = {0};
    for (uint32_t number = 0; number < count; number++) {
        if (is_sure_call(&events[number]) && events[number].candidates.count > 1)
            *ARRAY_PUSH(matching->arena, &open) = number;
    }
    bool *has_home = ARENA_NEW(matching->arena, bool, open.count ? matching->il.steps.count : 1);
    for (uint32_t number = 0; open.count && number < count; number++) {
        const struct event *event = &events[number];
        uint32_t own_count = 0;
        uint32_t own = 0;
        for (uint32_t at = 0; is_sure_call(event) && at < event->candidates.count; at++) {
            if (is_at_home(matching, event, event->candidates.items[at]) && !own_count++)
                own = event->candidates.items[at];
        }
        has_home[own] |= own_count == 1;
    }
    bool has_changed = false;
    for (uint32_t index = 0; index < open.count; index++) {
        struct event *event = &events[open.items[index]];
        uint32_t kept[MOST_CANDIDATES];
        uint32_t kept_count = 0;
        bool has_own = false;
        for (uint32_t at = 0; at < event->candidates.count; at++) {
            uint32_t step = event->candidates.items[at];
            bool is_own = is_at_home(matching, event, step);
            has_own |= is_own;
            if (is_own || !has_home[step])
                kept[kept_count++] = step;
        }
        if (has_own && kept_count < event->candidates.count) {
            memcpy(event->candidates.items, kept, kept_count * sizeof(*kept));
            event->candidates.count = kept_count;
            has_changed = true;
        }
    }
    return has_changed;
}
