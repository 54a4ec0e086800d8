#include "plugin/inference/matching.h"

#include <stdlib.h>

#include "jit/base/search.h"

#define NO_STATEMENT UINT32_MAX

// Beyond this many pairs of a call and a site, the method's frames stay ambiguous.
#define PAIR_LIMIT (UINT64_C(1) << 28)

// Where no target is known, as on Mono, every call may be any of thousands of sites.
enum {
    READING_LIMIT = 128
};

struct matcher {
    const struct matching *input;
    uint32_t *starts; // the IL offsets of the statements that have code, ascending
    uint32_t statement_count;
    uint32_t *call_statements;
    uint32_t *site_statements;
    bool *is_called;   // for each site: it is surely one of the calls described so far
    bool *was_called;  // the same, before the calls of the present kind
    int32_t *balances; // scratch, for each statement: calls less sites
    struct span *calls;
};

static int compare_offsets(const void *first, const void *second)
{
    uint32_t left = *(const uint32_t *)first;
    uint32_t right = *(const uint32_t *)second;
    return (left > right) - (left < right);
}

// A statement that has no code of its own counts as part of the one before it.
static uint32_t statement_at(const struct matcher *matcher, uint32_t il_offset)
{
    if (il_offset == NO_IL_OFFSET)
        return NO_STATEMENT;
    uint32_t started =
        COUNT_LEADING(at, matcher->statement_count, matcher->starts[at] <= il_offset);
    return started ? started - 1 : 0;
}

static void find_statements(struct matcher *matcher)
{
    const struct matching *input = matcher->input;
    struct statement_map map = input->statements;
    matcher->starts = ARENA_NEW(input->arena, uint32_t, map.count + 1);
    matcher->statement_count = 1;
    for (uint32_t index = 0; index < map.count; index++)
        if (map.marks[index].il_offset != NO_IL_OFFSET)
            matcher->starts[matcher->statement_count++] = map.marks[index].il_offset;
    qsort(matcher->starts, matcher->statement_count, sizeof(uint32_t), compare_offsets);
    matcher->balances = ARENA_NEW(input->arena, int32_t, matcher->statement_count);

    matcher->site_statements = ARENA_NEW(input->arena, uint32_t, input->tree->sites.count);
    for (uint32_t site = 0; site < input->tree->sites.count; site++)
        matcher->site_statements[site] =
            statement_at(matcher, input->tree->sites.items[site].root_offset);

    // A tail jump follows the epilogue, and belongs to the statement before that.
    matcher->call_statements = ARENA_NEW(input->arena, uint32_t, input->calls.count);
    uint32_t il_offset = NO_IL_OFFSET;
    for (uint32_t call = 0, mark = 0; call < input->calls.count; call++) {
        for (; mark < map.count && map.marks[mark].offset <= input->calls.items[call].offset;
             mark++)
            if (map.marks[mark].il_offset != NO_IL_OFFSET)
                il_offset = map.marks[mark].il_offset;
        matcher->call_statements[call] = statement_at(matcher, il_offset);
    }
}

static bool is_unknown(struct import target)
{
    return target.kind == IMPORT_UNKNOWN || target.kind == IMPORT_NONE;
}

static bool site_fits(const struct matcher *matcher, uint32_t index, struct import target)
{
    const struct call_site *site = &matcher->input->tree->sites.items[index];
    if (target.method)
        return call_site_may_run(site, target.method);
    if (site->dispatch == DISPATCH_HELPER)
        return target.kind == IMPORT_THROW;
    if (!is_unknown(target) || matcher->was_called[index])
        return false;
    if (site->dispatch != DISPATCH_DIRECT || !matcher->input->knows_targets)
        return true;
    if (target.kind == IMPORT_NONE) // the compiler may not have seen that the method is final
        return site->callee->method.flags & METHOD_VIRTUAL;
    return (site->callee->method.flags & (METHOD_NATIVE | METHOD_VIRTUAL)) ||
           (site->is_generic && matcher->input->root->is_generic && !site->callee->is_placeholder);
}

static bool same_target(struct import first, struct import second)
{
    return first.method == second.method && (first.method || first.kind == second.kind);
}

static void weigh_statements(struct matcher *matcher, struct import target)
{
    const struct matching *input = matcher->input;
    memset(matcher->balances, 0, matcher->statement_count * sizeof(*matcher->balances));
    for (uint32_t call = 0; call < input->calls.count; call++)
        if (matcher->call_statements[call] != NO_STATEMENT &&
            same_target(input->targets[call], target))
            matcher->balances[matcher->call_statements[call]]++;
    for (uint32_t site = 0; site < input->tree->sites.count; site++)
        if (matcher->site_statements[site] != NO_STATEMENT && site_fits(matcher, site, target))
            matcher->balances[matcher->site_statements[site]]--;
}

static bool is_accounted_for(const struct matcher *matcher, uint32_t site)
{
    uint32_t statement = matcher->site_statements[site];
    return statement != NO_STATEMENT && matcher->balances[statement] >= 0;
}

static struct reading read_site(const struct call_site *site, struct import target)
{
    if (!target.method)
        return (struct reading){site->place, site->dispatch,
                                site->callee ? &site->callee->method : NULL};
    bool is_virtual = target.kind == IMPORT_VIRTUAL_METHOD;
    enum dispatch dispatch = is_virtual ? DISPATCH_VIRTUAL : DISPATCH_DIRECT;
    return (struct reading){site->place,
                            site->dispatch == DISPATCH_INDIRECT ? site->dispatch : dispatch,
                            &target.method->method};
}

static struct place root_place(const struct matcher *matcher, uint32_t statement)
{
    uint32_t il_offset = statement == NO_STATEMENT ? NO_IL_OFFSET : matcher->starts[statement];
    return (struct place){0, il_offset,
                          sequence_points_find(matcher->input->root->points,
                                               statement == NO_STATEMENT ? 0 : il_offset)};
}

// Code that no call in the IL stands for may be from any method that the statement inlines.
static struct span describe_anywhere(const struct matcher *matcher, uint32_t statement,
                                     struct reading model)
{
    const struct call_tree *tree = matcher->input->tree;
    ARRAY(struct reading) readings = {0};
    model.place = root_place(matcher, statement);
    *ARRAY_PUSH(matcher->input->arena, &readings) = model;
    for (uint32_t node = 1; node < tree->nodes.count; node++) {
        if (statement_at(matcher, tree->root_offsets.items[node]) != statement)
            continue;
        model.place = (struct place){node, NO_IL_OFFSET};
        *ARRAY_PUSH(matcher->input->arena, &readings) = model;
    }
    return (struct span){.is_approximate = tree->nodes.count > 1 || tree->is_cut_short,
                         .shown = readings.items[0].place,
                         .readings = readings.items,
                         .reading_count = readings.count};
}

static struct span describe_unmatched(const struct matcher *matcher, uint32_t call)
{
    struct import target = matcher->input->targets[call];
    struct reading model = {.dispatch = is_unknown(target) ? DISPATCH_INDIRECT : DISPATCH_HELPER};
    if (target.method)
        model = read_site(&(struct call_site){0}, target);
    struct span span = describe_anywhere(matcher, matcher->call_statements[call], model);
    // All the checks of a method share one block that throws, so its line says nothing.
    span.is_approximate |= target.kind == IMPORT_FAILED_CHECK && matcher->input->root->points.count;
    return span;
}

// The JIT merges equal calls and moves calls between statements, so a site whose own statement is
// short of calls may be any call of its target.
static struct span describe_call(struct matcher *matcher, uint32_t call)
{
    const struct matching *input = matcher->input;
    struct import target = input->targets[call];
    uint32_t statement = matcher->call_statements[call];
    ARRAY(struct reading) readings = {0};
    struct span span = {.is_approximate = input->tree->is_cut_short,
                        .shown = root_place(matcher, statement)};
    weigh_statements(matcher, target);
    // The call's own statement comes first, so that the limit never cuts off the likeliest sites.
    enum {
        OWN_STATEMENT,
        SHORT_STATEMENTS,
        LAST_RESORT
    };
    for (int pass = OWN_STATEMENT; pass < LAST_RESORT + !readings.count; pass++) {
        bool is_last_resort = pass == LAST_RESORT;
        for (uint32_t site = 0; site < input->tree->sites.count; site++) {
            bool is_own = matcher->site_statements[site] == statement;
            bool is_near = pass == OWN_STATEMENT
                               ? is_own
                               : is_last_resort || (!is_own && !is_accounted_for(matcher, site));
            enum dispatch dispatch = input->tree->sites.items[site].dispatch;
            span.is_approximate |= input->may_hide_guesses && is_own &&
                                   (dispatch == DISPATCH_VIRTUAL || dispatch == DISPATCH_INDIRECT);
            if (!is_near || !site_fits(matcher, site, target))
                continue;
            struct reading reading = read_site(&input->tree->sites.items[site], target);
            reading.has_exact_offset = true;
            if (readings.count < READING_LIMIT)
                *ARRAY_PUSH(input->arena, &readings) = reading;
            else
                span.is_approximate = true;
            span.is_approximate |= is_last_resort || matcher->site_statements[site] == NO_STATEMENT;
            matcher->is_called[site] |= is_accounted_for(matcher, site);
        }
    }
    span.readings = readings.items;
    span.reading_count = readings.count;
    return readings.count ? span : describe_unmatched(matcher, call);
}

// A call of the root by itself that left no call in the code may have become a loop.
static void add_loops(const struct matcher *matcher, struct record *record)
{
    const struct matching *input = matcher->input;
    ARRAY(struct decision) loops = {0};
    for (uint32_t index = 0; index < input->tree->sites.count; index++) {
        const struct call_site *site = &input->tree->sites.items[index];
        if (site->callee == input->root && site->may_be_last && !matcher->is_called[index])
            *ARRAY_PUSH(input->arena, &loops) = (struct decision){
                site->place, &input->root->method, OUTCOME_TAIL_LOOP, NO_NODE, "", true};
    }
    record->decisions = loops.items;
    record->decision_count = loops.count;
}

static void lay_out_spans(const struct matcher *matcher, struct record *record)
{
    const struct matching *input = matcher->input;
    struct statement_map map = input->statements;
    ARRAY(struct span) spans = {0};
    struct span plain = describe_anywhere(matcher, NO_STATEMENT, (struct reading){0});
    // What comes before the first statement is the prologue, which is the root's own.
    plain.is_approximate &= map.count == 0;
    plain.reading_count = 1;
    for (uint32_t offset = 0, call = 0, mark = 0; offset < record->code_size;) {
        for (; mark < map.count && map.marks[mark].offset <= offset; mark++)
            if (map.marks[mark].il_offset != NO_IL_OFFSET)
                plain = describe_anywhere(matcher, statement_at(matcher, map.marks[mark].il_offset),
                                          (struct reading){0});
        const struct machine_call *next =
            call < input->calls.count ? &input->calls.items[call] : NULL;
        struct span *span = ARRAY_PUSH(input->arena, &spans);
        bool is_call = next && next->offset == offset;
        *span = is_call ? matcher->calls[call++] : plain;
        span->offset = offset;
        if (is_call) {
            span->kind = next->is_tail_jump ? SPAN_TAIL_JUMP : SPAN_CALL;
            offset += next->size;
        } else {
            offset = next ? next->offset : record->code_size;
            if (mark < map.count && map.marks[mark].offset < offset)
                offset = map.marks[mark].offset;
        }
    }
    record->spans = spans.items;
    record->span_count = spans.count;
}

bool matching_describe(const struct matching *matching, struct record *record)
{
    uint64_t places = (uint64_t)matching->calls.count + matching->statements.count;
    if (places * (places + matching->tree->sites.count + matching->tree->nodes.count) > PAIR_LIMIT)
        return false;
    struct matcher matcher = {
        matching,
        .is_called = ARENA_NEW(matching->arena, bool, matching->tree->sites.count),
        .calls = ARENA_NEW(matching->arena, struct span, matching->calls.count),
    };
    find_statements(&matcher);
    // The more that is known of a call, the earlier it goes, as it rules sites out for the others.
    for (int vagueness = 0; vagueness <= 2; vagueness++) {
        matcher.was_called =
            arena_copy(matching->arena, matcher.is_called, matching->tree->sites.count);
        for (uint32_t call = 0; call < matching->calls.count; call++) {
            struct import target = matching->targets[call];
            if (is_unknown(target) + (target.kind == IMPORT_UNKNOWN) == vagueness)
                matcher.calls[call] = describe_call(&matcher, call);
        }
    }
    lay_out_spans(&matcher, record);
    add_loops(&matcher, record);
    return true;
}
