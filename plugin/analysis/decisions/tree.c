#include "plugin/analysis/decisions/tree.h"

#include <stdlib.h>

// The rows of one node's own calls, in the sorted array.
struct node_rows {
    uint32_t next;
    uint32_t end;
    uint32_t depth;
    uint32_t entered_from;
    bool is_entered;
};

static uint32_t listing_node(const struct decision *decision)
{
    return decision->site.node == NO_NODE ? 0 : decision->site.node;
}

static uint64_t site_key(const struct decision *decision)
{
    return (uint64_t)listing_node(decision) << 32 | decision->site.il_offset;
}

static bool is_about_tail_call(const struct decision *decision)
{
    return decision->outcome != OUTCOME_INLINED && decision->outcome != OUTCOME_REFUSED;
}

static int compare_rows(const void *first, const void *second)
{
    const struct decision *a = ((const struct tree_row *)first)->decision;
    const struct decision *b = ((const struct tree_row *)second)->decision;
    if (site_key(a) != site_key(b))
        return site_key(a) < site_key(b) ? -1 : 1;
    if (is_about_tail_call(a) != is_about_tail_call(b))
        return is_about_tail_call(a) ? 1 : -1;
    return (a > b) - (a < b);
}

// A guarded call has two decisions: the guess is inlined, and the fallback is refused.
static void mark_inlined_sites(struct tree_row *rows, uint32_t count)
{
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        const struct decision *first = rows[start].decision;
        bool is_inlined = false;
        do {
            is_inlined |= rows[end++].decision->outcome == OUTCOME_INLINED;
        } while (end < count && first->site.il_offset != NO_IL_OFFSET &&
                 site_key(rows[end].decision) == site_key(first));
        for (uint32_t index = start; index < end; index++)
            rows[index].site_is_inlined = is_inlined;
    }
}

static void list_subtree(struct decision_tree *tree, const struct tree_row *sorted,
                         struct node_rows *nodes, uint32_t top)
{
    nodes[top].is_entered = true;
    nodes[top].entered_from = NO_NODE;
    for (uint32_t node = top; node != NO_NODE;) {
        if (nodes[node].next == nodes[node].end) {
            node = nodes[node].entered_from;
            continue;
        }
        struct tree_row *row = &tree->rows[tree->row_count++];
        *row = sorted[nodes[node].next++];
        row->depth = nodes[node].depth;
        uint32_t copy = row->decision->inlined_node;
        if (copy != NO_NODE && !nodes[copy].is_entered) {
            nodes[copy].is_entered = true;
            nodes[copy].entered_from = node;
            nodes[copy].depth = row->depth + 1;
            node = copy;
        }
    }
}

struct decision_tree decision_tree_build(struct arena *arena, const struct record *record)
{
    struct decision_tree tree = {record};
    uint32_t count = record->decision_count;
    if (count == 0)
        return tree;
    struct tree_row *sorted = ARENA_NEW(arena, struct tree_row, count);
    for (uint32_t index = 0; index < count; index++)
        sorted[index].decision = &record->decisions[index];
    qsort(sorted, count, sizeof(*sorted), compare_rows);
    mark_inlined_sites(sorted, count);

    struct node_rows *nodes = ARENA_NEW(arena, struct node_rows, record->node_count);
    for (uint32_t index = 0; index < count; index++) {
        struct node_rows *node = &nodes[listing_node(sorted[index].decision)];
        if (node->end == 0)
            node->next = index;
        node->end = index + 1;
    }
    tree.rows = ARENA_NEW(arena, struct tree_row, count);
    // The root reaches every node, unless the decision that made one was lost.
    for (uint32_t node = 0; node < record->node_count; node++)
        if (!nodes[node].is_entered)
            list_subtree(&tree, sorted, nodes, node);
    return tree;
}

const struct method *decision_caller(const struct record *record, const struct decision *decision)
{
    return decision->site.node == NO_NODE ? NULL : record->nodes[decision->site.node].method;
}

bool method_is_users(const struct method *method)
{
    return method && method->module && !method->module->is_framework;
}

void decision_tree_keep_users(struct decision_tree *tree)
{
    uint32_t first_kept = tree->row_count;
    for (uint32_t index = tree->row_count; index-- > 0;) {
        struct tree_row row = tree->rows[index];
        const struct method *caller = decision_caller(tree->record, row.decision);
        bool leads_on = first_kept < tree->row_count && tree->rows[first_kept].depth > row.depth;
        if (leads_on || method_is_users(row.decision->callee) ||
            method_is_users(caller ? caller : tree->record->nodes[0].method))
            tree->rows[--first_kept] = row;
    }
    tree->rows += first_kept;
    tree->row_count -= first_kept;
}
