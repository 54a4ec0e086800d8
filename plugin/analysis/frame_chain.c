#include "plugin/analysis/frame_chain.h"

#include <sys/param.h>

uint32_t frame_shared_depth(const struct record *record, uint32_t first, uint32_t second)
{
    while (first != second) {
        uint32_t *deeper = first > second ? &first : &second;
        *deeper = record->nodes[*deeper].call_site.node;
    }
    uint32_t depth = 1;
    for (; first != 0; first = record->nodes[first].call_site.node)
        depth++;
    return depth;
}

struct frame_chain frame_chain_of(struct arena *arena, const struct record *record,
                                  struct place place, bool has_exact_offset)
{
    if (place.node == NO_NODE)
        place = (struct place){.il_offset = NO_IL_OFFSET};
    uint32_t depth = frame_shared_depth(record, place.node, place.node);
    struct logical_frame *frames = ARENA_NEW(arena, struct logical_frame, depth);
    for (uint32_t index = 0; index < depth; index++) {
        const struct inline_node *node = &record->nodes[place.node];
        frames[index] = (struct logical_frame){
            .method = node->method,
            .record = record,
            .position = place.position,
            .il_offset = place.il_offset,
            .has_exact_offset = has_exact_offset,
            .kind = place.node == 0 ? FRAME_PHYSICAL : FRAME_INLINED,
        };
        place = node->call_site;
    }
    return (struct frame_chain){frames, depth};
}

struct frame_chain frame_chain_at(struct arena *arena, const struct record *record,
                                  struct place place)
{
    return frame_chain_of(arena, record, place, false);
}

struct frame_chain frame_chain_join(struct arena *arena, struct frame_chain inner,
                                    struct frame_chain outer)
{
    if (inner.count == 0 || outer.count == 0)
        return inner.count ? inner : outer;
    struct logical_frame *frames =
        ARENA_NEW(arena, struct logical_frame, (size_t)inner.count + outer.count);
    memcpy(frames, inner.frames, inner.count * sizeof(*frames));
    memcpy(frames + inner.count, outer.frames, outer.count * sizeof(*frames));
    return (struct frame_chain){frames, inner.count + outer.count};
}

// Counting from 1 for the outermost.
static const struct logical_frame *at_depth(struct frame_chain chain, uint32_t depth)
{
    return &chain.frames[chain.count - depth];
}

static bool same_position(struct source_position first, struct source_position second)
{
    if (first.line != second.line)
        return false;
    return !first.file || !second.file || strcmp(first.file, second.file) == 0;
}

// How many outer frames have the same methods. All but the innermost of them have the same lines.
static uint32_t shared_depth(struct frame_chain first, struct frame_chain second)
{
    uint32_t depth = 0;
    while (depth < MIN(first.count, second.count)) {
        const struct logical_frame *left = at_depth(first, depth + 1);
        const struct logical_frame *right = at_depth(second, depth + 1);
        if (!method_same_definition(left->method, right->method))
            break;
        depth++;
        if (!same_position(left->position, right->position))
            break;
    }
    return depth;
}

static bool same_chain(struct frame_chain first, struct frame_chain second)
{
    if (first.count != second.count || shared_depth(first, second) != first.count)
        return false;
    return first.count == 0 || same_position(first.frames[0].position, second.frames[0].position);
}

static void blur_offsets(struct arena *arena, struct frame_chain *kept, struct frame_chain other)
{
    struct logical_frame *copy = NULL;
    for (uint32_t index = 0; index < kept->count; index++) {
        const struct logical_frame *frame = &kept->frames[index];
        if (!frame->has_exact_offset || (other.frames[index].has_exact_offset &&
                                         other.frames[index].il_offset == frame->il_offset))
            continue;
        if (!copy)
            kept->frames = copy = arena_copy(arena, kept->frames, kept->count * sizeof(*copy));
        copy[index].has_exact_offset = false;
    }
}

void alternatives_add(struct arena *arena, struct alternatives *alternatives,
                      struct frame_chain chain)
{
    for (uint32_t index = 0; index < alternatives->chains.count; index++) {
        if (same_chain(alternatives->chains.items[index], chain)) {
            blur_offsets(arena, &alternatives->chains.items[index], chain);
            return;
        }
    }
    *ARRAY_PUSH(arena, &alternatives->chains) = chain;
}

static void list_lines(struct arena *arena, const struct alternatives *alternatives, uint32_t depth,
                       struct logical_frame *frame)
{
    uint32_t *lines = ARENA_NEW(arena, uint32_t, alternatives->chains.count);
    uint32_t count = 0;
    bool is_in_doubt = false;
    for (uint32_t index = 0; index < alternatives->chains.count; index++) {
        const struct logical_frame *other = at_depth(alternatives->chains.items[index], depth);
        is_in_doubt |= !same_position(other->position, frame->position);
        if (other->il_offset != frame->il_offset)
            frame->il_offset = NO_IL_OFFSET;
        uint32_t known = 0;
        while (known < count && lines[known] != other->position.line)
            known++;
        if (known == count && other->position.line)
            lines[count++] = other->position.line;
    }
    if (is_in_doubt) {
        frame->position.line = 0;
        frame->lines = lines;
        frame->line_count = count;
    }
}

struct frame_chain alternatives_merge(struct arena *arena, const struct alternatives *alternatives,
                                      uint32_t depth_limit)
{
    struct frame_chain first = alternatives->chains.items[0];
    uint32_t depth = MIN(first.count, depth_limit);
    for (uint32_t index = 1; index < alternatives->chains.count; index++)
        depth = MIN(depth, shared_depth(first, alternatives->chains.items[index]));
    struct logical_frame *frames =
        arena_copy(arena, at_depth(first, depth), depth * sizeof(*frames));
    if (alternatives->chains.count == 1 && !alternatives->is_incomplete && depth == first.count)
        return (struct frame_chain){frames, depth};

    struct alternatives rests = {0};
    for (uint32_t index = 0; index < alternatives->chains.count; index++) {
        struct frame_chain chain = alternatives->chains.items[index];
        alternatives_add(arena, &rests, (struct frame_chain){chain.frames, chain.count - depth});
    }
    frames[0].is_ambiguous = true;
    frames[0].candidates = rests.chains.items;
    frames[0].candidate_count = rests.chains.count;
    frames[0].has_other_candidates = alternatives->is_incomplete;
    list_lines(arena, alternatives, depth, &frames[0]);
    return (struct frame_chain){frames, depth};
}
