#include "jit/coreclr/existing_code.h"

#include <stdlib.h>

#include "jit/agent/agent.h"
#include "jit/coreclr/frames.h"
#include "jit/coreclr/methods.h"
#include "jit/coreclr/runtime.h"
#include "jit/coreclr/statements.h"

// COR_DEBUG_IL_TO_NATIVE_MAP. A negative IL offset marks a prologue, an epilogue or no statement.
struct mapping {
    int32_t il_offset;
    uint32_t start;
    uint32_t end;
};

struct existing {
    struct arena arena;
    const struct method *method;
    struct record record;
};

static int compare_marks(const void *first_item, const void *second_item)
{
    const struct statement_mark *first = first_item;
    const struct statement_mark *second = second_item;
    return (first->offset > second->offset) - (first->offset < second->offset);
}

static struct statement_map read_statements(struct arena *arena, uint64_t start)
{
    uint32_t count = 0;
    if (INFO_CALL(GET_IL_TO_NATIVE_MAPPING_3, start, 0, &count, NULL) < 0)
        return (struct statement_map){0};
    struct mapping *mappings = ARENA_NEW(arena, struct mapping, count);
    struct statement_mark *marks = ARENA_NEW(arena, struct statement_mark, count);
    if (INFO_CALL(GET_IL_TO_NATIVE_MAPPING_3, start, count, &(uint32_t){0}, mappings) < 0)
        return (struct statement_map){0};
    struct statement_map map = {marks, 0};
    for (const struct mapping *mapping = mappings; mapping < mappings + count; mapping++) {
        if (mapping->il_offset >= 0 && mapping->start != mapping->end)
            marks[map.count++] = (struct statement_mark){mapping->start, mapping->il_offset};
    }
    qsort(marks, map.count, sizeof(*marks), compare_marks);
    return map;
}

static struct error *publish(void *context)
{
    struct existing *existing = context;
    struct record *record = &existing->record;
    struct sequence_points points = coreclr_method_points(existing->method);
    struct inline_node root = {
        existing->method, {NO_NODE, NO_IL_OFFSET}, sequence_points_find(points, 0)};
    record->nodes = &root;
    record->node_count = 1;
    record->is_collectible = coreclr_method_is_collectible(existing->method);
    record->may_hide_inlinees = !(existing->method->flags & METHOD_STUB);
    TRY(coreclr_describe_frames(&existing->arena, record, (const uint8_t *)record->code_start));
    if (existing->method->module)
        spans_from_statements(&existing->arena, record,
                              read_statements(&existing->arena, record->code_start), points);
    agent_publish(record);
    return NULL;
}

void coreclr_publish_existing_code(uintptr_t handle, uint64_t start, uint32_t size, enum tier tier)
{
    struct existing existing = {.record = {start, size, tier}};
    struct error *error = coreclr_method_find(handle, &existing.method);
    if (!error)
        error = arena_guard(&existing.arena, publish, &existing);
    arena_deinit(&existing.arena);
    if (error)
        agent_count_loss(error);
}
