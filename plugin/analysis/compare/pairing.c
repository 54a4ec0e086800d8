#include "plugin/analysis/compare/pairing.h"

#include <string.h>

#include "jit/base/memory.h"

struct pairing {
    struct arena *arena;
    const struct samples *truths; // the unoptimized run
    bool *truth_is_paired;
    pairs pairs;
};

static bool same_method(const struct logical_frame *first, const struct logical_frame *second)
{
    return first->method->id == second->method->id;
}

// Where a breakpoint lands within the innermost method is up to the optimizer.
static bool same_place(const struct logical_frame *frame, struct frame_chain truth, uint32_t depth)
{
    if (depth >= truth.count || !same_method(frame, &truth.frames[depth]))
        return false;
    uint32_t line = truth.frames[depth].position.line;
    for (uint32_t index = 0; index < frame->line_count; index++)
        if (frame->lines[index] == line)
            return true;
    return depth == 0 || frame->position.line == line || frame->has_other_candidates;
}

static bool chain_fits(struct frame_chain chain, struct frame_chain truth, uint32_t depth)
{
    for (uint32_t index = 0; index < chain.count; index++)
        if (!same_place(&chain.frames[index], truth, depth + index))
            return false;
    return true;
}

// The depths of the true stack that the frames so far can have led to.
struct reach {
    uint32_t depths[64];
    uint32_t count;
};

static void reach_through(struct reach *next, const struct logical_frame *frame,
                          struct frame_chain truth, uint32_t depth)
{
    if (!same_place(frame, truth, depth) || next->count == COUNT_OF(next->depths))
        return;
    for (uint32_t index = 0; index < next->count; index++)
        if (next->depths[index] == depth + 1)
            return;
    next->depths[next->count++] = depth + 1;
}

// A JIT never removes a NoInlining method. A waiting thread runs another's task through such
// methods, so this also keeps a different schedule from being taken for lost frames.
static bool can_be_lost(struct frame_chain truth, uint32_t depth)
{
    return depth < truth.count && !(truth.frames[depth].method->flags & METHOD_NO_INLINING);
}

// Whether some choice among the candidates gives the true stack.
static bool can_be(struct frame_chain stack, struct frame_chain truth)
{
    struct reach reach = {.count = 1};
    for (uint32_t at = 0; at < stack.count && reach.count; at++) {
        const struct logical_frame *frame = &stack.frames[at];
        struct reach next = {0};
        for (uint32_t index = 0; index < reach.count; index++) {
            uint32_t depth = reach.depths[index];
            if (!frame->candidate_count || frame->has_other_candidates)
                reach_through(&next, frame, truth, depth);
            for (uint32_t gap = depth; frame->has_other_candidates && can_be_lost(truth, gap);)
                reach_through(&next, frame, truth, ++gap);
            for (uint32_t choice = 0; choice < frame->candidate_count; choice++)
                if (chain_fits(frame->candidates[choice], truth, depth))
                    reach_through(&next, frame, truth, depth + frame->candidates[choice].count);
        }
        reach = next;
    }
    for (uint32_t index = 0; index < reach.count; index++)
        if (reach.depths[index] == truth.count)
            return true;
    return false;
}

// The depth of the first physical frame from `depth` on, or the count.
static uint32_t next_physical(struct frame_chain stack, uint32_t depth)
{
    while (depth < stack.count && stack.frames[depth].kind != FRAME_PHYSICAL)
        depth++;
    return depth;
}

// Whether a JIT could have left, of `truth`, just the physical frames of `stack`.
static bool can_shrink_to(struct frame_chain truth, struct frame_chain stack)
{
    uint32_t kept = next_physical(stack, 0);
    for (uint32_t depth = 0; depth < truth.count; depth++) {
        if (kept < stack.count && same_method(&stack.frames[kept], &truth.frames[depth]))
            kept = next_physical(stack, kept + 1);
        else if (!can_be_lost(truth, depth))
            return false;
    }
    return kept == stack.count;
}

// How many frames of `stack` have no equal in `truth`, and the other way round, roughly.
static uint32_t distance(struct frame_chain stack, struct frame_chain truth)
{
    uint32_t shorter = stack.count < truth.count ? stack.count : truth.count;
    uint32_t inner = 0;
    uint32_t outer = 0;
    while (inner < shorter && same_place(&stack.frames[inner], truth, inner))
        inner++;
    while (inner + outer < shorter &&
           same_place(&stack.frames[stack.count - outer - 1], truth, truth.count - outer - 1))
        outer++;
    return stack.count + truth.count - 2 * (inner + outer);
}

static bool has_doubt(struct frame_chain stack)
{
    for (uint32_t depth = 0; depth < stack.count; depth++)
        if (stack.frames[depth].is_ambiguous)
            return true;
    return false;
}

static void join(struct pairing *pairing, uint32_t truth, const struct sample *sample,
                 enum agreement agreement)
{
    pairing->truth_is_paired[truth] = true;
    *ARRAY_PUSH(pairing->arena, &pairing->pairs) =
        (struct pair){&pairing->truths->list.items[truth], sample, agreement};
}

// From a key to the position of a true sample, plus one.
static struct map index_truths(struct pairing *pairing, enum stack_key key)
{
    struct map index = {.arena = pairing->arena};
    for (uint32_t truth = pairing->truths->list.count; truth > 0; truth--)
        map_insert(&index, sample_key(&pairing->truths->list.items[truth - 1], key))->value = truth;
    return index;
}

static bool pair_by_key(struct pairing *pairing, const struct sample *sample,
                        const struct map *index, enum stack_key key, enum agreement agreement)
{
    const struct map_entry *entry = map_find(index, sample_key(sample, key));
    if (entry)
        join(pairing, (uint32_t)entry->value - 1, sample, agreement);
    return entry != NULL;
}

// One ambiguous stack may stand for several true ones. Those that have no partner yet come first.
static bool pair_by_candidates(struct pairing *pairing, const struct sample *sample)
{
    enum agreement agreement = has_doubt(sample->stack) ? AGREEMENT_AMBIGUOUS : AGREEMENT_EXACT;
    uint32_t count_before = pairing->pairs.count;
    uint32_t taken = UINT32_MAX;
    for (uint32_t index = 0; index < pairing->truths->list.count; index++) {
        const struct sample *truth = &pairing->truths->list.items[index];
        if (strcmp(truth->location, sample->location) != 0 || !can_be(sample->stack, truth->stack))
            continue;
        if (pairing->truth_is_paired[index])
            taken = index;
        else
            join(pairing, index, sample, agreement);
    }
    if (pairing->pairs.count == count_before && taken != UINT32_MAX)
        join(pairing, taken, sample, agreement);
    return pairing->pairs.count > count_before;
}

static bool pair_by_physical_frames(struct pairing *pairing, const struct sample *sample)
{
    uint32_t nearest = 0;
    uint32_t least = UINT32_MAX;
    for (uint32_t index = 0; index < pairing->truths->list.count; index++) {
        const struct sample *truth = &pairing->truths->list.items[index];
        if (pairing->truth_is_paired[index] || strcmp(truth->location, sample->location) != 0 ||
            !can_shrink_to(truth->stack, sample->stack))
            continue;
        uint32_t away = distance(sample->stack, truth->stack);
        if (away < least) {
            least = away;
            nearest = index;
        }
    }
    if (least != UINT32_MAX)
        join(pairing, nearest, sample, AGREEMENT_DIFFERS);
    return least != UINT32_MAX;
}

// A path through the framework that only this run took leads to a stop that the other run may have
// reached all the same.
static void add_remaining_truths(struct pairing *pairing)
{
    struct map partners = {.arena = pairing->arena};
    for (uint32_t index = 0; index < pairing->pairs.count; index++) {
        const struct pair *pair = &pairing->pairs.items[index];
        if (pair->unoptimized)
            map_insert(&partners, sample_key(pair->unoptimized, KEY_OWN_FRAMES))->pointer =
                (void *)pair->optimized;
    }
    for (uint32_t index = 0; index < pairing->truths->list.count; index++) {
        const struct map_entry *partner =
            map_find(&partners, sample_key(&pairing->truths->list.items[index], KEY_OWN_FRAMES));
        if (!pairing->truth_is_paired[index])
            join(pairing, index, partner ? partner->pointer : NULL, AGREEMENT_UNCHECKED);
    }
}

// Each pass runs over all samples before the next, so that a sure match is never taken by a guess.
pairs pair_samples(struct arena *arena, const struct samples *unoptimized,
                   const struct samples *optimized)
{
    struct pairing pairing = {arena, unoptimized, ARENA_NEW(arena, bool, unoptimized->list.count)};
    const struct sample *samples = optimized->list.items;
    uint32_t count = optimized->list.count;
    bool *is_paired = ARENA_NEW(arena, bool, count);
    struct map by_all_frames = index_truths(&pairing, KEY_ALL_FRAMES);
    struct map by_own_frames = index_truths(&pairing, KEY_OWN_FRAMES);
    for (uint32_t index = 0; index < count; index++)
        is_paired[index] =
            !has_doubt(samples[index].stack) &&
            pair_by_key(&pairing, &samples[index], &by_all_frames, KEY_ALL_FRAMES, AGREEMENT_EXACT);
    for (uint32_t index = 0; index < count; index++)
        is_paired[index] = is_paired[index] || pair_by_candidates(&pairing, &samples[index]) ||
                           pair_by_key(&pairing, &samples[index], &by_all_frames, KEY_ALL_FRAMES,
                                       AGREEMENT_AMBIGUOUS);
    for (uint32_t index = 0; index < count; index++)
        is_paired[index] = is_paired[index] || pair_by_physical_frames(&pairing, &samples[index]);
    for (uint32_t index = 0; index < count; index++)
        if (!is_paired[index] && !pair_by_key(&pairing, &samples[index], &by_own_frames,
                                              KEY_OWN_FRAMES, AGREEMENT_UNCHECKED))
            *ARRAY_PUSH(arena, &pairing.pairs) = (struct pair){.optimized = &samples[index]};
    add_remaining_truths(&pairing);
    return pairing.pairs;
}

static const struct logical_frame *find_in_chain(struct frame_chain chain,
                                                 const struct logical_frame *wanted)
{
    for (uint32_t depth = 0; depth < chain.count; depth++)
        if (same_method(&chain.frames[depth], wanted))
            return &chain.frames[depth];
    return NULL;
}

// Looks for a lost frame among those rebuilt from `first` up to the physical frame at `last`.
static struct fate lost_fate(const struct sample *sample, uint32_t first, uint32_t last,
                             const struct logical_frame *truth)
{
    for (uint32_t depth = first; depth <= last && depth < sample->stack.count; depth++) {
        const struct logical_frame *frame = &sample->stack.frames[depth];
        if (depth < last && same_method(frame, truth))
            return (struct fate){frame, true, sample->reasons[depth]};
        for (uint32_t choice = 0; choice < frame->candidate_count; choice++) {
            const struct logical_frame *candidate = find_in_chain(frame->candidates[choice], truth);
            if (candidate)
                return (struct fate){candidate, true};
        }
    }
    return (struct fate){truth, true};
}

struct fates pair_fates(struct arena *arena, const struct pair *pair)
{
    const struct sample *sample = pair->optimized ? pair->optimized : pair->unoptimized;
    bool needs_truth =
        pair->agreement == AGREEMENT_AMBIGUOUS || pair->agreement == AGREEMENT_DIFFERS;
    struct frame_chain truth = needs_truth ? pair->unoptimized->stack : sample->stack;
    struct fates fates = {ARENA_NEW(arena, struct fate, truth.count), truth.count};
    for (uint32_t depth = 0, first = 0; depth < truth.count; depth++) {
        const struct logical_frame *frame = &truth.frames[depth];
        if (!needs_truth) {
            bool is_lost = pair->optimized && frame->kind != FRAME_PHYSICAL;
            fates.items[depth] = (struct fate){frame, is_lost, sample->reasons[depth]};
            continue;
        }
        uint32_t kept = next_physical(sample->stack, first);
        if (kept < sample->stack.count && same_method(&sample->stack.frames[kept], frame)) {
            fates.items[depth].frame = &sample->stack.frames[kept];
            first = kept + 1;
        } else {
            fates.items[depth] = lost_fate(sample, first, kept, frame);
        }
    }
    // A tail call that the IL asks for, as F#'s does, loses its frame in both runs.
    for (uint32_t depth = 0; pair->agreement != AGREEMENT_UNCHECKED && depth < truth.count; depth++)
        fates.items[depth].is_lost &= pair->unoptimized->stack.frames[depth].kind == FRAME_PHYSICAL;
    return fates;
}
