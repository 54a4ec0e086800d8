#include "plugin/analysis/decisions/verdicts.h"

#include "plugin/analysis/decisions/reasons.h"

static bool is_refusal_of_kind(const struct decision *decision, enum reason_kind kind)
{
    if (decision->outcome != OUTCOME_REFUSED || !decision->callee)
        return false;
    const struct reason *reason = reason_find(decision->reason);
    return reason && reason->kind == kind;
}

bool decision_obeys_attribute(const struct decision *decision)
{
    return is_refusal_of_kind(decision, REASON_REMEMBERED) &&
           (decision->callee->flags & METHOD_NO_INLINING);
}

static bool repeats_verdict(const struct decision *decision)
{
    return is_refusal_of_kind(decision, REASON_REMEMBERED) && !decision_obeys_attribute(decision);
}

void verdicts_want(struct verdicts *verdicts, const struct decision *decision)
{
    if (!repeats_verdict(decision))
        return;
    verdicts->by_callee.arena = verdicts->arena;
    struct map_entry *entry = map_insert(&verdicts->by_callee, decision->callee->id);
    if (!entry->pointer) {
        entry->pointer = ARENA_NEW(verdicts->arena, struct verdict, 1);
        *ARRAY_PUSH(verdicts->arena, &verdicts->callees) = decision->callee;
    }
}

// Returns how many of the wanted verdicts this record settles.
static uint32_t take_verdicts(struct verdicts *verdicts, const struct record *record)
{
    uint32_t found = 0;
    for (uint32_t index = 0; index < record->decision_count; index++) {
        const struct decision *decision = &record->decisions[index];
        struct map_entry *entry =
            decision->callee ? map_find(&verdicts->by_callee, decision->callee->id) : NULL;
        struct verdict *verdict = entry ? entry->pointer : NULL;
        if (!verdict || verdict->is_final)
            continue;
        bool is_final = is_refusal_of_kind(decision, REASON_OF_CALLEE);
        if (is_final || is_refusal_of_kind(decision, REASON_OF_CALLEE_OR_BUDGET))
            *verdict = (struct verdict){decision->reason, record->nodes[0].method, is_final};
        else if (verdict->reason && repeats_verdict(decision))
            verdict->is_final = true;
        found += verdict->is_final;
    }
    return found;
}

struct error *verdicts_search(struct verdicts *verdicts, struct target *target)
{
    uint32_t missing = verdicts->callees.count;
    if (missing == 0)
        return NULL;
    struct method_list callees = {verdicts->callees.items, missing};
    struct code_list codes;
    TRY(target_codes_naming(target, callees, verdicts->arena, &codes));
    for (uint32_t index = 0; index < codes.count && missing; index++) {
        const struct record *record = target_record(target, codes.items[index]);
        missing -= record ? take_verdicts(verdicts, record) : 0;
    }
    return NULL;
}

const struct verdict *verdicts_find(const struct verdicts *verdicts,
                                    const struct decision *decision)
{
    if (!repeats_verdict(decision))
        return NULL;
    const struct verdict *verdict = map_find(&verdicts->by_callee, decision->callee->id)->pointer;
    return verdict->reason ? verdict : NULL;
}
