#include "jit/attribution/evidence.h"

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
    uint32_t low = 0;
    uint32_t high = node->fact_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (node->facts[middle].il_offset < il_offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < node->fact_count && node->facts[low].il_offset == il_offset ? &node->facts[low]
                                                                             : NULL;
}
