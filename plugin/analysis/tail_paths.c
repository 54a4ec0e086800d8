#include "plugin/analysis/tail_paths.h"

#include <sys/param.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    PATH_LIMIT = 16,
    SHOWN_OF_MANY = 4,    // paths, when there are more than can be listed
    TRIAL_LIMIT = 300000, // of edges, on the way back from the goal
    HURRIED_TRIAL_LIMIT = 20000,
    PREFETCH_DISTANCE = 16, // in edges, which lie all over the heap
    STEP_LIMIT = 20000,
    DEPTH_LIMIT = 500,
    // Twice through a method with the same values shows one turn of a cycle, which stands for any
    // number of them.
    VISIT_LIMIT = 2,
};

// Entering a method with arguments that can be of certain classes. A visitor that is passed on from
// call to call cannot be of two unrelated classes, which rules out most paths in code with many.
struct entry {
    struct tail_node *node; // NULL for the goal
    const struct ancestry *classes[PASSED_ARGUMENT_COUNT];
};

// An entry from which the goal can be reached.
struct state {
    struct entry entry;
    struct link *links;
    uint32_t distance; // from the goal, in jumps
};

struct link {
    const struct tail_edge *edge;
    struct state *to;
    struct link *next;
};

// One tail call of a path, and the path that led to it.
struct step {
    const struct tail_edge *edge;
    const struct method *method; // the instantiation that was called, where that is known
    const struct step *previous;
    uint32_t depth;
    const struct state *state;
    struct known_frame frame;
    bool has_cycle;
};

struct search {
    struct tail_graph *graph;
    const struct tail_query *query;
    struct arena *arena;
    struct arena *results;
    struct map states_by_entry;
    ARRAY(struct state *) states; // the goal, and then by distance from it
    struct alternatives paths;
    uint32_t trial_count;
    uint32_t trial_limit;
    uint32_t step_count;
    uint32_t length;      // of the paths that are being listed, in jumps
    uint32_t next_length; // the least that a longer one can have
    bool is_guessing;     // the path starts at a method that no recorded delegate leads to
};

static bool may_override(struct tail_graph *graph, const struct method *method,
                         const struct method *declaration)
{
    if (!(method->flags & METHOD_VIRTUAL))
        return false;
    const struct method_shape *own = tail_graph_shape(graph, method);
    const struct method_shape *declared = tail_graph_shape(graph, declaration);
    return own->name_key == declared->name_key &&
           own->parameter_count == declared->parameter_count &&
           lineage_may_override(own->lineage, declared->lineage);
}

// A delegate may bind a static method's first argument, or leave an instance method's `this` open.
static bool fits_delegate(struct tail_graph *graph, const struct method *method,
                          const struct method *invoke)
{
    if (!invoke || !*method->parameters || !method->module)
        return true;
    int surplus = tail_graph_shape(graph, method)->parameter_count -
                  tail_graph_shape(graph, invoke)->parameter_count;
    return surplus == 0 || surplus == (method->flags & METHOD_STATIC ? 1 : -1);
}

static bool is_runtime_code(const struct method *method)
{
    return !method->module || method->module->is_framework;
}

static bool may_enter(const struct search *search, struct call_target target,
                      enum pointer_reach reach, const struct method *method)
{
    switch (target.dispatch) {
    case DISPATCH_DIRECT:
        return method_same_definition(target.callee, method);
    case DISPATCH_VIRTUAL:
        return method_same_definition(target.callee, method) ||
               may_override(search->graph, method, target.callee);
    case DISPATCH_HELPER:
        return reach == REACHES_ANYTHING && is_runtime_code(method);
    default:
        if (reach == REACHES_NOTHING ||
            (reach == REACHES_POINTED_TO &&
             !tail_graph_is_pointed_to(search->graph, method, target.callee)))
            return false;
        return fits_delegate(search->graph, method, target.callee);
    }
}

// Any jump can end in native code for a while, since its target may have to be compiled first.
static bool jump_reaches_goal(const struct search *search, const struct tail_edge *edge)
{
    const struct tail_query *query = search->query;
    if (edge->is_loop)
        return edge->record == query->goal;
    if (query->goal)
        return may_enter(search, edge->target, query->jump_reach, query->goal->nodes[0].method);
    return !query->goal_is_import ||
           (edge->target.callee && edge->target.callee->flags & METHOD_NATIVE);
}

static bool site_reaches_goal(const struct search *search)
{
    const struct tail_query *query = search->query;
    if (query->goal)
        return may_enter(search, query->site, query->site_reach, query->goal->nodes[0].method);
    return !query->goal_is_import || query->site.dispatch != DISPATCH_DIRECT ||
           query->site.callee->flags & METHOD_NATIVE;
}

static const struct ancestry *class_of_this(struct tail_graph *graph, const struct method *method)
{
    const struct lineage *lineage = method && !(method->flags & METHOD_STATIC)
                                        ? tail_graph_shape(graph, method)->lineage
                                        : NULL;
    return lineage ? lineage->owner : NULL;
}

static const struct ancestry *class_of_node(struct tail_graph *graph, struct tail_node *node)
{
    if (!node->knows_class)
        node->class_of_this = class_of_this(graph, node->method);
    node->knows_class = true;
    return node->class_of_this;
}

// What a caller's arguments must be for its call to make the entry `to`. False if nothing will do.
static bool entry_before(const struct ancestry *class_of_caller, struct call_target call,
                         const struct entry *to, struct entry *before)
{
    before->classes[0] = class_of_caller;
    for (int index = 0; call.passed && index < PASSED_ARGUMENT_COUNT; index++) {
        if (call.passed[index] &&
            !ancestry_meet(&before->classes[call.passed[index] - 1], to->classes[index]))
            return false;
    }
    return true;
}

static struct state *find_state(struct search *search, const struct entry *entry, uint32_t distance)
{
    struct map_entry *known =
        map_insert(&search->states_by_entry, XXH3_64bits(entry, sizeof(*entry)) | 1);
    if (!known->pointer) {
        known->pointer = arena_copy(search->arena, &(struct state){*entry, .distance = distance},
                                    sizeof(struct state));
        *ARRAY_PUSH(search->arena, &search->states) = known->pointer;
    }
    return known->pointer;
}

static void link_jumpers(struct search *search, uint64_t key, struct state *to)
{
    const struct map_entry *entry = key ? map_find(&search->graph->edges_by_target, key) : NULL;
    const tail_edges *edges = entry ? entry->pointer : &(tail_edges){0};
    for (uint32_t left = edges->count; left-- > 0 && ++search->trial_count < search->trial_limit;) {
        const struct tail_edge *edge = edges->items[left];
        __builtin_prefetch(edges->items[left - MIN(left, PREFETCH_DISTANCE)]);
        __builtin_prefetch(edges->items[left - MIN(left, PREFETCH_DISTANCE / 2)]->from);
        struct entry before = {edge->from};
        bool leads_there =
            to->entry.node
                ? may_enter(search, edge->target, search->query->jump_reach, to->entry.node->method)
                : jump_reaches_goal(search, edge);
        if (!leads_there || !entry_before(class_of_node(search->graph, edge->from), edge->target,
                                          &to->entry, &before))
            continue;
        struct state *from = find_state(search, &before, to->distance + 1);
        from->links =
            arena_copy(search->arena, &(struct link){edge, to, from->links}, sizeof(struct link));
    }
}

// Goes backwards from the goal, so that the walk forwards meets no dead ends.
static void find_states(struct search *search)
{
    const struct record *goal = search->query->goal;
    const struct map *edges = &search->graph->edges_by_target;
    const struct call_target pointer = {DISPATCH_INDIRECT};
    for (size_t index = 0; !goal && index < edges->capacity; index++)
        link_jumpers(search, edges->entries[index].key, search->states.items[0]);
    for (uint32_t index = !goal; index < search->states.count; index++) {
        struct state *state = search->states.items[index];
        const struct method *method = index ? state->entry.node->method : goal->nodes[0].method;
        link_jumpers(search, method_definition_key(method), state);
        link_jumpers(search, tail_graph_shape(search->graph, method)->name_key, state);
        if (may_enter(search, pointer, search->query->jump_reach, method))
            link_jumpers(search, UNNAMED_TARGET, state);
    }
    search->paths.is_incomplete |= search->trial_count >= search->trial_limit;
}

static struct frame_chain frames_of(struct arena *arena, const struct tail_edge *edge)
{
    return frame_chain_of(arena, edge->record, edge->place, edge->has_exact_offset);
}

static void add_path(struct search *search, const struct step *step,
                     const struct known_call *last_call)
{
    const struct tail_query *query = search->query;
    if (query->flow && !chain_values_arrive(query->flow, last_call, query->goal_values))
        return;
    struct arena *arena = search->results;
    ARRAY(struct logical_frame) frames = {0};
    for (; step; step = step->previous) {
        struct frame_chain chain = frames_of(arena, step->edge);
        for (uint32_t index = 0; index < chain.count; index++)
            *ARRAY_PUSH(arena, &frames) = chain.frames[index];
        frames.items[frames.count - 1].kind = FRAME_TAIL;
        if (step->method)
            frames.items[frames.count - 1].method = step->method;
        search->paths.is_incomplete |= step->edge->is_approximate || step->has_cycle;
    }
    alternatives_add(arena, &search->paths, (struct frame_chain){frames.items, frames.count});
}

static bool has_budget(struct search *search, uint32_t depth)
{
    // Values are given in the hope of a short and whole list.
    bool is_in_vain = search->query->flow &&
                      (search->paths.is_incomplete || search->paths.chains.count > SHOWN_OF_MANY ||
                       search->query->flow->budget <= 0);
    if (search->paths.chains.count < PATH_LIMIT && ++search->step_count < STEP_LIMIT &&
        depth < DEPTH_LIMIT && !is_in_vain)
        return true;
    search->paths.is_incomplete = true;
    search->step_count = STEP_LIMIT;
    return false;
}

static uint32_t count_visits(const struct step *step)
{
    uint32_t visits = 0;
    for (const struct step *earlier = step->previous; earlier; earlier = earlier->previous)
        visits += earlier->state == step->state &&
                  known_arguments_equal(&earlier->frame.arguments, &step->frame.arguments);
    return visits;
}

static void pass_through(struct search *search, const struct state *state, struct call_target call,
                         const struct known_call *values, const struct step *previous)
{
    struct value_flow *flow = search->query->flow;
    uint32_t depth = previous ? previous->depth + 1 : 0;
    struct step step = {NULL, call.dispatch == DISPATCH_DIRECT ? call.callee : NULL, previous,
                        depth, state};
    if (flow && !value_flow_enter(flow, values, state->entry.node->method, &step.frame.arguments))
        return;
    uint32_t visits = count_visits(&step);
    if (visits == VISIT_LIMIT)
        return;
    if (depth + state->distance > search->length) {
        search->next_length = MIN(search->next_length, depth + state->distance);
        return;
    }
    step.has_cycle = visits;
    for (const struct link *link = state->links; link && has_budget(search, depth);
         link = link->next) {
        // A loop goes on in the code that it is in, not in another version of the method.
        bool leaves_loop =
            previous && previous->edge->is_loop && previous->edge->record != link->edge->record;
        // Else any method that ends in a delegate's call would be a candidate for all.
        bool guesses_twice = search->is_guessing && link->edge->target.dispatch != DISPATCH_DIRECT;
        struct known_call next = {0};
        step.edge = link->edge;
        if (leaves_loop || guesses_twice ||
            (flow &&
             !chain_values_leave(flow, frames_of(search->arena, link->edge), &step.frame, &next)))
            continue;
        if (link->to->entry.node)
            pass_through(search, link->to, link->edge->target, &next, &step);
        else if (depth + 1 == search->length)
            add_path(search, &step, &next);
    }
}

// Most calls lead to no method that has ever made a tail call, and need no search.
static bool may_start_path(const struct search *search)
{
    struct call_target site = search->query->site;
    if (site.dispatch == DISPATCH_DIRECT)
        return tail_graph_node(search->graph, site.callee);
    if (site.dispatch != DISPATCH_VIRTUAL)
        return true;
    const struct tail_node *node = tail_graph_namesakes(search->graph, site.callee);
    while (node && !may_enter(search, site, search->query->site_reach, node->method))
        node = node->next_namesake;
    return node;
}

// Whether the site's delegate may lead to `method` though no recorded code made it so.
static bool may_point_unseen(const struct search *search, const struct method *method)
{
    const struct call_target *site = &search->query->site;
    return site->dispatch == DISPATCH_INDIRECT && site->callee &&
           search->graph->has_unrecorded_pointers &&
           fits_delegate(search->graph, method, site->callee);
}

static bool may_go_straight(const struct search *search)
{
    const struct method *invoke = search->query->site.callee;
    if (!search->query->goal || !invoke)
        return true;
    const struct method *goal = search->query->goal->nodes[0].method;
    return fits_delegate(search->graph, goal, invoke) &&
           !tail_graph_knows_pointers_to(search->graph, goal, invoke, search->query->caller);
}

static void list_paths(struct search *search)
{
    const struct tail_query *query = search->query;
    for (uint32_t index = 1; index < search->states.count && search->step_count < STEP_LIMIT;
         index++) {
        struct state *state = search->states.items[index];
        struct entry of_caller = {0};
        const struct method *method = state->entry.node->method;
        search->is_guessing = !may_enter(search, query->site, query->site_reach, method);
        if ((!search->is_guessing || may_point_unseen(search, method)) &&
            entry_before(class_of_this(search->graph, query->caller), query->site, &state->entry,
                         &of_caller))
            pass_through(search, state, query->site, &query->call, NULL);
    }
}

static struct error *find_paths(void *context)
{
    struct search *search = context;
    const struct tail_query *query = search->query;
    search->states_by_entry.arena = search->arena;
    struct entry goal = {
        .classes[0] =
            query->goal ? class_of_this(search->graph, query->goal->nodes[0].method) : NULL};
    search->trial_limit = search->graph->is_hurried ? HURRIED_TRIAL_LIMIT : TRIAL_LIMIT;
    find_state(search, &goal, 0);
    find_states(search);
    // The shortest paths are the likeliest, so they are listed first.
    for (search->length = 1; search->length != UINT32_MAX && search->step_count < STEP_LIMIT;
         search->length = search->next_length) {
        search->next_length = UINT32_MAX;
        list_paths(search);
    }
    return NULL;
}

struct alternatives tail_paths_find(struct arena *arena, struct tail_graph *graph,
                                    const struct tail_query *query)
{
    AUTO_ARENA struct arena scratch = {0};
    struct search search = {graph, query, &scratch, arena};
    if (site_reaches_goal(&search))
        add_path(&search, NULL, &query->call);
    if (!may_start_path(&search))
        return search.paths;
    // With no value to start from, a search through every override or delegate would be long and
    // vain.
    if (query->flow && query->site.dispatch != DISPATCH_DIRECT &&
        known_arguments_equal(&query->call.arguments, &(struct known_arguments){0})) {
        search.paths.is_incomplete = true;
        return search.paths;
    }
    search.paths.is_incomplete |= arena_guard(&scratch, find_paths, &search) != NULL;
    if (search.paths.is_incomplete)
        search.paths.chains.count = MIN(search.paths.chains.count, SHOWN_OF_MANY);
    if (query->site.dispatch == DISPATCH_INDIRECT && search.paths.chains.count &&
        may_go_straight(&search))
        add_path(&search, NULL, &query->call);
    return search.paths;
}
