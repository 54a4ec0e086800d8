#include "plugin/analysis/decisions/expectation.h"

#include "plugin/analysis/decisions/report.h"
#include "plugin/analysis/decisions/tree.h"
#include "plugin/analysis/decisions/verdicts.h"
#include "plugin/analysis/method_search.h"

// What a run shows of one pattern.
struct party {
    struct map ids;
    bool is_compiled; // on its own or as an inlinee
    bool is_optimized;
};

struct check {
    struct arena *arena;
    struct target *target;
    const struct expectation *expectation;
    struct party callee;
    struct party caller;
    uint32_t calls;
    uint32_t offences;
    const struct record *offending_record; // of the first offence
    const struct decision *offence;
};

static bool includes(const struct party *party, const struct method *method)
{
    return method && map_find(&party->ids, method->id);
}

static void note_presence(struct party *party, const struct record *record)
{
    for (uint32_t node = 0; node < record->node_count; node++) {
        if (includes(party, record->nodes[node].method)) {
            party->is_compiled = true;
            party->is_optimized |= !record_silence(record);
        }
    }
}

// A pattern that matches nothing is the expectation's failure, with the names that come near it.
static struct error *find_party(struct check *check, const char *pattern, struct party *party,
                                struct code_list *codes, const char **failure)
{
    struct method_list methods;
    struct error *error = methods_find(check->target, pattern, check->arena, &methods);
    if (error && error != &error_no_memory) {
        *failure = arena_copy_string(check->arena, error->message);
        error_destroy(error);
        return NULL;
    }
    TRY(error);
    party->ids.arena = check->arena;
    for (uint32_t index = 0; index < methods.count; index++)
        map_insert(&party->ids, methods.items[index]->id);
    TRY(target_codes_naming(check->target, methods, check->arena, codes));
    for (uint32_t index = 0; index < codes->count; index++) {
        const struct record *record = target_record(check->target, codes->items[index]);
        if (record)
            note_presence(party, record);
    }
    return NULL;
}

static bool is_within_caller(const struct check *check, const struct record *record, uint32_t node)
{
    if (!check->expectation->caller)
        return true;
    for (node = node == NO_NODE ? 0 : node; node != NO_NODE;
         node = record->nodes[node].call_site.node)
        if (includes(&check->caller, record->nodes[node].method))
            return true;
    return false;
}

static void check_record(struct check *check, const struct record *record)
{
    struct decision_tree tree = decision_tree_build(check->arena, record);
    for (uint32_t index = 0; index < tree.row_count; index++) {
        const struct decision *decision = tree.rows[index].decision;
        if (!includes(&check->callee, decision->callee) ||
            !is_within_caller(check, record, decision->site.node))
            continue;
        check->calls++;
        bool offends = check->expectation->wants_inlined ? decision->outcome == OUTCOME_REFUSED &&
                                                               !tree.rows[index].site_is_inlined
                                                         : decision->outcome == OUTCOME_INLINED;
        if (offends && check->offences++ == 0) {
            check->offending_record = record;
            check->offence = decision;
        }
    }
}

static struct error *describe_offence(const struct check *check, const char **failure)
{
    struct arena *arena = check->arena;
    const struct decision *decision = check->offence;
    struct verdicts verdicts = {arena};
    verdicts_want(&verdicts, decision);
    TRY(verdicts_search(&verdicts, check->target));
    const struct verdict *verdict = verdicts_find(&verdicts, decision);
    const char *reason = verdict ? verdict->reason : decision->reason;
    if (decision_obeys_attribute(decision))
        reason = "marked NoInlining";
    struct source_position position = decision->site.position;
    *failure = arena_format(
        arena, "%s was %s %s%s%s%s%s", decision->callee->display,
        decision->outcome == OUTCOME_INLINED ? "inlined into" : "refused in",
        check->offending_record->nodes[0].method->display,
        position.file ? arena_format(arena, " at %s:%u", position.file, position.line) : "",
        *reason ? ": " : "", reason,
        check->offences > 1 ? arena_format(arena, " (and %u more)", check->offences - 1) : "");
    return NULL;
}

// An expectation that nothing offends still needs a run that put it to the test.
static const char *lack_of_evidence(const struct check *check)
{
    const struct expectation *expectation = check->expectation;
    struct arena *arena = check->arena;
    if (expectation->caller && !check->caller.is_compiled)
        return arena_format(arena, "%s was never compiled", expectation->caller);
    if (expectation->caller && !check->caller.is_optimized)
        return arena_format(arena, "%s was never optimized by the JIT", expectation->caller);
    if (!check->callee.is_compiled)
        return arena_format(arena, "%s was never compiled", expectation->callee);
    if (check->calls == 0)
        return arena_format(arena, "the JIT never weighed a call of %s in %s", expectation->callee,
                            expectation->caller ? expectation->caller : "optimized code");
    return NULL;
}

struct error *expectation_check(struct arena *arena, struct target *target,
                                const struct expectation *expectation, const char **failure)
{
    struct check check = {arena, target, expectation};
    struct code_list codes = {0};
    *failure = NULL;
    if (expectation->caller)
        TRY(find_party(&check, expectation->caller, &check.caller, &codes, failure));
    if (!*failure)
        TRY(find_party(&check, expectation->callee, &check.callee, &codes, failure));
    if (*failure)
        return NULL;
    for (uint32_t index = 0; index < codes.count; index++) {
        const struct record *record = target_record(target, codes.items[index]);
        if (record)
            check_record(&check, record);
    }
    if (check.offences)
        return describe_offence(&check, failure);
    *failure = lack_of_evidence(&check);
    return NULL;
}
