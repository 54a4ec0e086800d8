#include "jit/attribution/matching.h"

unsigned matching_keep_best(const struct matching *matching, index_array *steps, step_score *score,
                            const void *subject)
{
    unsigned best = 0;
    uint32_t kept = 0;
    for (uint32_t index = 0; index < steps->count; index++) {
        unsigned points = score(matching, subject, steps->items[index]);
        if (points > best) {
            best = points;
            kept = 0;
        }
        if (points == best)
            steps->items[kept++] = steps->items[index];
    }
    steps->count = kept;
    return best;
}

void matching_add_candidates(struct matching *matching, struct event *event, index_array steps)
{
    index_array *candidates = &event->candidates;
    if (!candidates->capacity && steps.count)
        ARRAY_RESERVE(matching->arena, candidates,
                      steps.count < MOST_CANDIDATES ? steps.count : MOST_CANDIDATES);
    for (uint32_t index = 0; index < steps.count; index++) {
        uint32_t known = 0;
        while (known < candidates->count && candidates->items[known] != steps.items[index])
            known++;
        if (known < candidates->count)
            continue;
        if (candidates->count == MOST_CANDIDATES) {
            event->is_approximate = true;
            return;
        }
        *ARRAY_PUSH(matching->arena, candidates) = steps.items[index];
    }
}

unsigned matching_region_score(const struct matching *matching, const void *subject, uint32_t step)
{
    const struct event *event = subject;
    enum handler_kind handler = matching_step(matching, step)->handler;
    if (event->cases && !(event->cases & matching->cases_of_steps[step]))
        return 0;
    if (!matching->code.blocks.items[event->block].is_in_funclet)
        return handler != IN_CATCH;
    enum handler_kind marked = event->marks.count
                                   ? matching_step(matching, event->marks.steps[0])->handler
                                   : IN_NO_HANDLER;
    return marked ? handler == marked : handler != IN_NO_HANDLER;
}

void step_lists_add(struct map *lists, uint64_t key, uint32_t step)
{
    struct map_entry *entry = map_insert(lists, key);
    if (!entry->pointer)
        entry->pointer = ARENA_NEW(lists->arena, index_array, 1);
    index_array *list = entry->pointer;
    if (!list->count || list->items[list->count - 1] != step)
        *ARRAY_PUSH(lists->arena, list) = step;
}

index_array step_lists_find(const struct map *lists, uint64_t key)
{
    const struct map_entry *entry = key ? map_find(lists, key) : NULL;
    return entry ? *(index_array *)entry->pointer : (index_array){0};
}

uint64_t matching_merge_key(const struct step *step)
{
    if (step->traits & STEP_THROWS)
        return UINT64_MAX;
    bool is_plain_call = step->traits & STEP_CALLS && !(step->traits & STEP_HAS_COPY) &&
                         step->fact->callee && !step->fact->may_be_expanded;
    return is_plain_call ? step->fact->callee->id : 0;
}

uint64_t matching_event_key(const struct matching *matching, const struct event *event)
{
    return matching_merge_key(matching_step(matching, event->candidates.items[0]));
}
