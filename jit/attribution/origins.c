#include "jit/attribution/origins.h"

enum {
    DEEPEST_COMPARISON = 8,
};

static enum likeness compare_kinds(enum origin_kind in_code, enum origin_kind in_il)
{
    // The fields of an object at a fixed address look like static ones.
    if (in_code == ORIGIN_STATIC && in_il != ORIGIN_CONSTANT && in_il != ORIGIN_ARGUMENT &&
        in_il != ORIGIN_RESULT)
        return in_il == ORIGIN_UNKNOWN ? LIKENESS_ALIKE : LIKENESS_UNKNOWN;
    // The JIT folds what the IL computes or loads, and its temporaries hide the rest from us.
    if (in_code == ORIGIN_UNKNOWN || in_il == ORIGIN_UNKNOWN || in_code == ORIGIN_CONSTANT ||
        in_code == ORIGIN_COMPUTED || in_il == ORIGIN_COMPUTED)
        return in_il == ORIGIN_CONSTANT && in_code != ORIGIN_UNKNOWN ? LIKENESS_DIFFERENT
                                                                     : LIKENESS_UNKNOWN;
    return LIKENESS_DIFFERENT;
}

enum likeness origin_compare(const origin_table *code, uint32_t in_code, const origin_table *il,
                             uint32_t in_il)
{
    for (int depth = 0; depth < DEEPEST_COMPARISON; depth++) {
        const struct origin *first = &code->items[in_code];
        const struct origin *second = &il->items[in_il];
        if (first->kind == ORIGIN_LOAD && second->kind == ORIGIN_ELEMENT) { // at a constant index
            in_code = first->parent;
            in_il = second->parent;
            continue;
        }
        // We may have lost the address of a static field, as in a funclet.
        if (first->kind == ORIGIN_LOAD && second->kind == ORIGIN_STATIC && first->number == 0 &&
            code->items[first->parent].kind == ORIGIN_UNKNOWN)
            return LIKENESS_ALIKE;
        if (first->kind != second->kind)
            return compare_kinds(first->kind, second->kind);
        // A register may hold only the lower half of a number.
        bool numbers_agree = (int32_t)first->number == (int32_t)second->number;
        switch (first->kind) {
        case ORIGIN_UNKNOWN:
            return depth ? LIKENESS_ALIKE : LIKENESS_UNKNOWN;
        case ORIGIN_COMPUTED:
        case ORIGIN_FRAME:
            return LIKENESS_ALIKE;
        case ORIGIN_CONSTANT:
            return numbers_agree ? LIKENESS_SAME : LIKENESS_CONFLICT;
        case ORIGIN_ARGUMENT:
        case ORIGIN_STATIC:
            return numbers_agree ? LIKENESS_SAME : LIKENESS_DIFFERENT;
        case ORIGIN_RESULT:
            if (!first->number || !second->number)
                return numbers_agree ? LIKENESS_ALIKE : LIKENESS_UNKNOWN;
            return numbers_agree ? LIKENESS_SAME : LIKENESS_DIFFERENT;
        case ORIGIN_LOAD:
        case ORIGIN_SUM:
        case ORIGIN_ELEMENT:
            if (!numbers_agree)
                return LIKENESS_DIFFERENT;
            in_code = first->parent;
            in_il = second->parent;
        }
    }
    return LIKENESS_ALIKE;
}

struct origin origin_add(const origin_table *table, uint32_t value, int64_t addend)
{
    const struct origin *known = &table->items[value];
    if (known->kind == ORIGIN_FRAME)
        return *known;
    if (known->kind == ORIGIN_CONSTANT || known->kind == ORIGIN_SUM)
        return (struct origin){known->kind, known->parent,
                               (int64_t)((uint64_t)known->number + (uint64_t)addend)};
    return (struct origin){ORIGIN_SUM, value, addend};
}

uint32_t origin_base(const origin_table *table, uint32_t value, int64_t *offset)
{
    const struct origin *known = &table->items[value];
    if (known->kind != ORIGIN_SUM)
        return value;
    *offset = (int64_t)((uint64_t)*offset + (uint64_t)known->number);
    return known->parent;
}
