#include "jit/values/blocks.h"

#include "jit/base/sort.h"

struct scoped {
    struct il_range scope;
    struct variable *variable;
};

static int compare_outer_first(const void *first, const void *second)
{
    struct il_range left = ((const struct scoped *)first)->scope;
    struct il_range right = ((const struct scoped *)second)->scope;
    if (left.start != right.start)
        return left.start < right.start ? -1 : 1;
    return (left.end < right.end) - (left.end > right.end);
}

void blocks_arrange(struct arena *arena, struct variable *items, const struct il_range *scopes,
                    uint32_t il_size, struct variables *variables)
{
    struct scoped *sorted = ARENA_NEW(arena, struct scoped, variables->count);
    uint32_t count = 0;
    for (uint32_t index = 0; index < variables->count; index++) {
        if (!items[index].node && (scopes[index].start > 0 || scopes[index].end < il_size))
            sorted[count++] = (struct scoped){scopes[index], &items[index]};
    }
    SORT(sorted, count, compare_outer_first);

    struct block *blocks = ARENA_NEW(arena, struct block, count + 1);
    blocks[0].il_end = UINT32_MAX;
    variables->blocks = blocks;
    variables->block_count = 1;
    uint32_t open = 0;
    uint32_t depth = 0;
    for (uint32_t index = 0; index < count; index++) {
        struct il_range scope = sorted[index].scope;
        for (; open && blocks[open].il_end <= scope.start; depth--)
            open = blocks[open].parent;
        if (scope.end > blocks[open].il_end)
            scope.end = blocks[open].il_end;
        bool is_new = scope.start != blocks[open].il_start || scope.end != blocks[open].il_end;
        if (is_new && depth < BLOCK_DEPTH_LIMIT) {
            blocks[variables->block_count] = (struct block){open, scope.start, scope.end};
            open = variables->block_count++;
            depth++;
        }
        sorted[index].variable->block = open;
    }
}
