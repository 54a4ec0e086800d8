#include "plugin/analysis/profile/ranking.h"

#include <stdlib.h>

static int descending(uint64_t first, uint64_t second)
{
    return (first < second) - (first > second);
}

static int compare_self(const void *first, const void *second)
{
    const struct tally *left = *(const struct tally *const *)first;
    const struct tally *right = *(const struct tally *const *)second;
    return descending(left->self, right->self) ?: descending(left->total, right->total);
}

static int compare_total(const void *first, const void *second)
{
    const struct tally *left = *(const struct tally *const *)first;
    const struct tally *right = *(const struct tally *const *)second;
    return descending(left->total, right->total) ?: descending(left->self, right->self);
}

static struct error *rank(const struct map *table, int (*compare)(const void *, const void *),
                          struct arena *arena, struct ranked_rows *rows)
{
    *rows = (struct ranked_rows){ARENA_NEW(arena, const void *, table->count + 1)};
    if (!rows->items)
        return &error_no_memory;
    for (size_t index = 0; index < table->capacity; index++) {
        if (table->entries[index].key)
            rows->items[rows->count++] = table->entries[index].pointer;
    }
    qsort(rows->items, rows->count, sizeof(*rows->items), compare);
    return NULL;
}

struct error *ranking_create(const struct profile *profile, struct arena *arena,
                             struct ranking *ranking)
{
    ranking->profile = profile;
    TRY(rank(&profile->methods, compare_self, arena, &ranking->methods_by_self));
    TRY(rank(&profile->methods, compare_total, arena, &ranking->methods_by_total));
    TRY(rank(&profile->lines, compare_self, arena, &ranking->lines));
    return rank(&profile->refusals, compare_self, arena, &ranking->refusals);
}

static bool comes_before(const struct profile_call *first, const struct profile_call *second)
{
    return first->time.total != second->time.total ? first->time.total > second->time.total
                                                   : (uintptr_t)first < (uintptr_t)second;
}

const struct profile_call *ranking_next_caller(const struct profile_method *method,
                                               const struct profile_call *previous)
{
    const struct profile_call *next = NULL;
    for (const struct profile_call *call = method->callers; call; call = call->next) {
        if (call->time.total * 100 >= method->time.total &&
            (!previous || comes_before(previous, call)) && (!next || comes_before(call, next)))
            next = call;
    }
    return next;
}
