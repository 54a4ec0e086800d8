#include "jit/attribution/il_spots.h"

static void note_loop_head(struct spot *spots, uint32_t from, uint32_t target)
{
    if (target <= from)
        spots[target].is_loop_head = true;
}

static void note_handler(struct spot *spots, size_t il_size, const struct protected_block *block)
{
    uint32_t start = block->filter_offset ? block->filter_offset : block->handler_offset;
    uint64_t end = (uint64_t)block->handler_offset + block->handler_size;
    for (uint32_t offset = start; offset < end && offset < il_size; offset++) {
        struct spot *spot = &spots[offset];
        if (!spot->handler || !block->is_finally)
            spot->handler = block->is_finally ? IN_FINALLY : IN_CATCH;
        if (offset == start || offset == block->handler_offset) {
            spot->is_handler = true;
            spot->has_exception = block->takes_exception;
        }
    }
}

struct il_instruction *il_spots_survey(struct arena *arena, const struct node_evidence *evidence,
                                       struct spot *spots, uint32_t *count)
{
    ARRAY(struct il_instruction) instructions = {0};
    ARRAY_RESERVE(arena, &instructions, (uint32_t)evidence->il.size / 2 + 2);
    struct il_instruction instruction;
    for (uint32_t at = 0; il_decode(evidence->il, at, &instruction); at += instruction.size) {
        *ARRAY_PUSH(arena, &instructions) = instruction;
        if (instruction.flow == IL_FLOW_BRANCH || instruction.flow == IL_FLOW_CONDITIONAL)
            note_loop_head(spots, at, instruction.target);
        for (uint32_t index = 0;
             instruction.flow == IL_FLOW_SWITCH && index < instruction.target_count; index++)
            note_loop_head(spots, at, il_switch_target(&instruction, index));
    }
    for (uint32_t index = 0; index < evidence->block_count; index++) {
        const struct protected_block *block = &evidence->blocks[index];
        note_handler(spots, evidence->il.size, block);
    }
    *count = instructions.count;
    return instructions.items;
}

struct spot *il_spot_at(const struct il_spots *spots, const struct evidence *evidence,
                        uint32_t node, uint32_t il_offset)
{
    if (node >= spots->node_count || il_offset >= evidence->nodes[node].il.size)
        return NULL;
    return &spots->of_nodes[node][il_offset];
}

struct il_spots il_spots_create(struct arena *arena, const struct evidence *evidence,
                                const struct record *record)
{
    uint32_t count = record->node_count;
    struct il_spots spots = {ARENA_NEW(arena, struct spot *, count),
                             ARENA_NEW(arena, uint32_t, count), count};
    for (uint32_t node = 0; node < count; node++)
        spots.of_nodes[node] = ARENA_NEW(arena, struct spot, evidence->nodes[node].il.size);
    for (uint32_t node = count; node-- > 1;) {
        struct place site = record->nodes[node].call_site;
        struct spot *spot = il_spot_at(&spots, evidence, site.node, site.il_offset);
        if (spot) {
            spots.next_copies[node] = spot->first_copy;
            spot->first_copy = node;
        }
    }
    for (uint32_t index = 0; index < evidence->mark_count; index++) {
        const struct code_mark *mark = &evidence->marks[index];
        struct spot *spot = il_spot_at(&spots, evidence, mark->node, mark->il_offset);
        if (spot)
            spot->is_marked = true;
    }
    return spots;
}
