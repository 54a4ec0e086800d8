#include "jit/attribution/evidence.h"

#include "jit/base/search.h"

bool fact_may_call(const struct token_fact *fact, const struct method *method)
{
    if (fact->callee && method_same_definition(fact->callee, method))
        return true;
    for (uint32_t index = 0; index < fact->devirtualized_count; index++) {
        if (fact->devirtualized[index] &&
            method_same_definition(fact->devirtualized[index], method))
            return true;
    }
    return false;
}

const struct token_fact *node_fact_at(const struct node_evidence *node, uint32_t il_offset)
{
    uint32_t first = COUNT_LEADING(at, node->fact_count, node->facts[at].il_offset < il_offset);
    return first < node->fact_count && node->facts[first].il_offset == il_offset
               ? &node->facts[first]
               : NULL;
}
