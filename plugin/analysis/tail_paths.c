#include "plugin/analysis/tail_paths.h"

enum {
    PATH_LIMIT = 16,
    STEP_LIMIT = 20000,
    DEPTH_LIMIT = 500,
    // Twice through a method shows one turn of each cycle, which stands for any number of them.
    VISIT_LIMIT = 2,
};

// One tail call of a path, and the path that led to it.
struct step {
    const struct tail_edge *edge;
    const struct method *method; // the instantiation that was called, where that is known
    const struct step *previous;
    uint32_t depth;
};

typedef ARRAY(struct tail_node *) node_array;

struct search {
    struct tail_graph *graph;
    const struct tail_query *query;
    node_array leading;    // the nodes from which the goal can be reached
    node_array pointed_to; // those of them whose address has been taken
    struct alternatives paths;
    uint32_t step_count;
};

// The store has no type hierarchy, so this goes by name and shape.
static bool may_override(struct tail_graph *graph, const struct method *method,
                         const struct method *declaration)
{
    if (!(method->flags & METHOD_VIRTUAL))
        return false;
    const struct method_shape *own = tail_graph_shape(graph, method);
    const struct method_shape *declared = tail_graph_shape(graph, declaration);
    return own->name_key == declared->name_key && own->parameter_count == declared->parameter_count;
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

static void mark(struct search *search, struct tail_node *node)
{
    if (node->search == search->graph->search_count)
        return;
    node->search = search->graph->search_count;
    *ARRAY_PUSH(search->graph->arena, &search->leading) = node;
    if (tail_graph_is_pointed_to(search->graph, node->method, NULL))
        *ARRAY_PUSH(search->graph->arena, &search->pointed_to) = node;
}

// `method` is NULL for the goal.
static void mark_jumpers(struct search *search, uint64_t key, const struct method *method)
{
    const struct map_entry *entry = key ? map_find(&search->graph->edges_by_target, key) : NULL;
    for (struct tail_edge *edge = entry ? entry->pointer : NULL; edge;
         edge = edge->next_to_target) {
        if (edge->from->search == search->graph->search_count)
            continue;
        if (method ? may_enter(search, edge->target, search->query->jump_reach, method)
                   : jump_reaches_goal(search, edge))
            mark(search, edge->from);
    }
}

// The jumps that can enter one method of some shape can enter any other, so each shape is tried
// once.
static void mark_callers(struct search *search, struct map *tried, const struct method *method)
{
    const struct method_shape *shape = tail_graph_shape(search->graph, method);
    uint64_t signature =
        (uint64_t)shape->parameter_count << 2 | (method->flags & METHOD_STATIC ? 3 : 1);
    mark_jumpers(search, method_definition_key(method), method);
    if (method->flags & METHOD_VIRTUAL && !map_insert(tried, shape->name_key ^ signature)->value++)
        mark_jumpers(search, shape->name_key, method);
    const struct call_target pointer = {DISPATCH_INDIRECT};
    if (may_enter(search, pointer, search->query->jump_reach, method) &&
        !map_insert(tried, tail_graph_pointer_kind(search->graph, method) << 16 ^ signature)
             ->value++)
        mark_jumpers(search, UNNAMED_TARGET, method);
}

// Goes backwards from the goal, so that the walk forwards meets no dead ends.
static void mark_leading_nodes(struct search *search)
{
    const struct map *edges = &search->graph->edges_by_target;
    search->graph->search_count++;
    if (search->query->goal) {
        const struct method *goal = search->query->goal->nodes[0].method;
        mark_jumpers(search, method_definition_key(goal), NULL);
        mark_jumpers(search, method_name_key(goal), NULL);
        mark_jumpers(search, UNNAMED_TARGET, NULL);
    } else {
        for (size_t index = 0; index < edges->capacity; index++)
            mark_jumpers(search, edges->entries[index].key, NULL);
    }
    struct map tried = {.arena = search->graph->arena};
    for (uint32_t index = 0; index < search->leading.count; index++)
        mark_callers(search, &tried, search->leading.items[index]->method);
}

static void add_path(struct search *search, const struct step *step)
{
    struct arena *arena = search->graph->arena;
    ARRAY(struct logical_frame) frames = {0};
    for (; step; step = step->previous) {
        struct frame_chain chain = frame_chain_at(arena, step->edge->record, step->edge->place);
        for (uint32_t index = 0; index < chain.count; index++)
            *ARRAY_PUSH(arena, &frames) = chain.frames[index];
        frames.items[frames.count - 1].kind = FRAME_TAIL;
        if (step->method)
            frames.items[frames.count - 1].method = step->method;
        search->paths.is_incomplete |= step->edge->is_approximate;
    }
    alternatives_add(arena, &search->paths, (struct frame_chain){frames.items, frames.count});
}

static bool has_budget(struct search *search, uint32_t depth)
{
    if (search->paths.chains.count < PATH_LIMIT && ++search->step_count < STEP_LIMIT &&
        depth < DEPTH_LIMIT)
        return true;
    search->paths.is_incomplete = true;
    search->step_count = STEP_LIMIT;
    return false;
}

static void follow(struct search *search, struct call_target target, enum pointer_reach reach,
                   const struct step *previous);

// A loop goes on in the code that it is in, not in another version of the method.
static bool may_follow(const struct step *previous, const struct tail_edge *edge)
{
    return !previous || !previous->edge->is_loop || previous->edge->record == edge->record;
}

static void pass_through(struct search *search, struct tail_node *node, const struct method *named,
                         const struct step *previous)
{
    if (node->search != search->graph->search_count)
        return;
    if (node->visits == VISIT_LIMIT) {
        search->paths.is_incomplete = true;
        return;
    }
    node->visits++;
    struct step step = {NULL, named, previous, previous ? previous->depth + 1 : 0};
    for (step.edge = node->edges; step.edge; step.edge = step.edge->next_from_node) {
        if (may_follow(previous, step.edge) && jump_reaches_goal(search, step.edge) &&
            has_budget(search, step.depth))
            add_path(search, &step);
    }
    for (step.edge = node->edges; step.edge; step.edge = step.edge->next_from_node) {
        if (may_follow(previous, step.edge) && has_budget(search, step.depth))
            follow(search, step.edge->target, search->query->jump_reach, &step);
    }
    node->visits--;
}

static void follow(struct search *search, struct call_target target, enum pointer_reach reach,
                   const struct step *previous)
{
    if (target.dispatch == DISPATCH_DIRECT) {
        struct tail_node *node = tail_graph_node(search->graph, target.callee);
        if (node)
            pass_through(search, node, target.callee, previous);
        return;
    }
    if (target.dispatch == DISPATCH_VIRTUAL) {
        for (struct tail_node *node = tail_graph_namesakes(search->graph, target.callee);
             node && search->step_count < STEP_LIMIT; node = node->next_namesake) {
            if (node->search == search->graph->search_count &&
                may_enter(search, target, reach, node->method))
                pass_through(search, node, NULL, previous);
        }
        return;
    }
    const node_array *nodes = reach == REACHES_ANYTHING ? &search->leading : &search->pointed_to;
    for (uint32_t index = 0; index < nodes->count && search->step_count < STEP_LIMIT; index++) {
        if (may_enter(search, target, reach, nodes->items[index]->method))
            pass_through(search, nodes->items[index], NULL, previous);
    }
}

// Whether the site's pointer may lead straight to the goal though no recorded code made it.
static bool may_point_unseen(const struct search *search)
{
    const struct method *invoke = search->query->site.callee;
    if (!search->query->goal || !invoke)
        return true;
    const struct method *goal = search->query->goal->nodes[0].method;
    return fits_delegate(search->graph, goal, invoke) &&
           !tail_graph_knows_pointers_to(search->graph, goal);
}

struct alternatives tail_paths_find(struct tail_graph *graph, const struct tail_query *query)
{
    struct search search = {graph, query};
    if (site_reaches_goal(&search))
        add_path(&search, NULL);
    if (query->site.dispatch == DISPATCH_DIRECT && !tail_graph_node(graph, query->site.callee))
        return search.paths;
    mark_leading_nodes(&search);
    follow(&search, query->site, query->site_reach, NULL);
    if (query->site.dispatch == DISPATCH_INDIRECT && search.paths.chains.count &&
        may_point_unseen(&search))
        add_path(&search, NULL);
    return search.paths;
}
