#include <xxhash.h>

#include "jit/base/memory.h"
#include "jit/record/encoding.h"
#include "jit/record/registers.h"

uint32_t entry_checksum(struct bytes entry, struct bytes strings)
{
    uint64_t seed = XXH3_64bits(strings.data, strings.size);
    return (uint32_t)XXH3_64bits_withSeed(entry.data, entry.size, seed);
}

static bool nodes_form_a_tree(const struct record *record)
{
    if (!record->node_count || record->nodes[0].call_site.node != NO_NODE)
        return false;
    for (uint32_t index = 0; index < record->node_count; index++) {
        const struct inline_node *node = &record->nodes[index];
        if (!node->method || (index && node->call_site.node >= index))
            return false;
    }
    return true;
}

static struct error *check_depth(const struct record *record)
{
    if (record->node_count <= INLINE_DEPTH_LIMIT)
        return NULL;
    AUTO_FREE uint16_t *depths = memory_allocate(record->node_count * sizeof(*depths));
    if (!depths)
        return &error_no_memory;
    for (uint32_t index = 1; index < record->node_count; index++) {
        depths[index] = depths[record->nodes[index].call_site.node] + 1;
        if (depths[index] > INLINE_DEPTH_LIMIT)
            return error_create("methods are inlined more than %d deep", INLINE_DEPTH_LIMIT);
    }
    return NULL;
}

static bool spans_are_in_range(const struct record *record)
{
    uint32_t previous = 0;
    for (uint32_t index = 0; index < record->span_count; index++) {
        const struct span *span = &record->spans[index];
        if (span->offset < previous || span->offset > record->code_size ||
            span->kind > SPAN_FAULT || span->shown.node >= record->node_count ||
            !span->reading_count)
            return false;
        for (uint32_t which = 0; which < span->reading_count; which++) {
            const struct reading *reading = &span->readings[which];
            if (reading->place.node >= record->node_count || reading->dispatch > DISPATCH_HELPER)
                return false;
        }
        previous = span->offset;
    }
    return true;
}

static bool is_node_or_none(const struct record *record, uint32_t node)
{
    return node == NO_NODE || node < record->node_count;
}

static bool decisions_are_in_range(const struct record *record)
{
    for (uint32_t index = 0; index < record->decision_count; index++) {
        const struct decision *decision = &record->decisions[index];
        if (!is_node_or_none(record, decision->site.node) ||
            !is_node_or_none(record, decision->inlined_node) ||
            decision->outcome > OUTCOME_TAIL_LOOP || !decision->reason)
            return false;
    }
    return true;
}

static bool rules_are_in_range(const struct code_region *region)
{
    uint32_t previous = region->offset;
    for (uint32_t index = 0; index < region->rule_count; index++) {
        const struct frame_rule *rule = &region->rules[index];
        if (rule->offset < previous || rule->operation > FRAME_RESTORE_STATE ||
            rule->dwarf_register >= DWARF_REGISTER_COUNT)
            return false;
        previous = rule->offset;
    }
    return true;
}

static bool regions_are_in_range(const struct record *record)
{
    uint64_t end = 0;
    for (uint32_t index = 0; index < record->region_count; index++) {
        const struct code_region *region = &record->regions[index];
        if (region->offset < end || !rules_are_in_range(region))
            return false;
        end = (uint64_t)region->offset + region->size;
    }
    return end <= record->code_size;
}

struct error *record_check(const struct record *record)
{
    if (!nodes_form_a_tree(record))
        return error_create("a record's inline nodes are no tree");
    const char *name = record->nodes[0].method->display;
    if (!record->code_start || record->code_start + record->code_size <= record->code_start ||
        record->tier > TIER_STUB)
        return error_create("the address, size or tier of %s is out of range", name);
    if (!spans_are_in_range(record))
        return error_create("a span of %s is out of range", name);
    if (!decisions_are_in_range(record))
        return error_create("a decision of %s is out of range", name);
    if (!regions_are_in_range(record))
        return error_create("the call-frame information of %s is out of range", name);
    if (!variables_are_in_range(&record->variables, record->node_count, record->code_size))
        return error_create("a variable of %s is out of range", name);
    return check_depth(record);
}
