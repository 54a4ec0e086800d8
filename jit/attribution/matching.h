// The state that the passes of attribution share. Each pass narrows the candidates of events, and
// none removes the last one: evidence that rules out everything is itself in doubt.
#pragma once

#include "jit/attribution/code_graph.h"
#include "jit/attribution/il_graph.h"
#include "jit/base/map.h"

enum {
    MOST_CANDIDATES = 64,
};

struct matching {
    struct arena *arena;
    const struct evidence *evidence;
    const struct record *record;
    bool is_optimized;
    bool doubts_marks; // they have led to a contradiction, and now count last
    struct il_graph il;
    struct code_graph code;
    struct scope **scopes;    // for each marked step, once it is needed
    uint8_t *parts_with_mark; // for each step, a bit for the body and one for the funclets
    uint64_t *cases_of_steps; // as in an event, though other ways may lead there too
    uint32_t *tallies;        // for each step; zero between uses
    index_array scratch;
};

static inline const struct step *matching_step(const struct matching *matching, uint32_t step)
{
    return &matching->il.steps.items[step];
}

static inline enum likeness matching_likeness(const struct matching *matching, uint32_t in_code,
                                              uint32_t in_il)
{
    return origin_compare(&matching->code.values, in_code, &matching->il.values, in_il);
}

// Keeps the steps with the highest score, and returns it. With no steps, returns zero.
typedef unsigned step_score(const struct matching *matching, const void *subject, uint32_t step);
unsigned matching_keep_best(const struct matching *matching, index_array *steps, step_score *score,
                            const void *subject);

// Adds steps to the event's candidates, each once. Too many make the event approximate.
void matching_add_candidates(struct matching *matching, struct event *event, index_array steps);

// A funclet holds only one kind of handler. The body holds none, except the clones of finally
// blocks. A case of a switch starts with its own calls. Scores 1 for a step that can lie where the
// event does.
step_score matching_region_score;

// Lists of steps by a key, in a map that has an arena. Steps are added in order.
void step_lists_add(struct map *lists, uint64_t key, uint32_t step);
index_array step_lists_find(const struct map *lists, uint64_t key);

// Steps with one key look alike to the JIT. Zero for those that it does not merge.
uint64_t matching_merge_key(const struct step *step);

// The merge key of the event's first candidate.
uint64_t matching_event_key(const struct matching *matching, const struct event *event);
