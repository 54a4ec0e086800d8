#include "plugin/analysis/tail_graph.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "plugin/inference/pointers.h"

#define ANY_DELEGATE_TYPE 2
#define NAME_KEY_BIT (UINT64_C(1) << 62) // which no definition key has

uint64_t method_name_key(const struct method *method)
{
    const char *dot = strrchr(method->name, '.');
    const char *name = dot ? dot + 1 : method->name;
    return XXH3_64bits(name, strlen(name)) | NAME_KEY_BIT;
}

static int parameter_count(const struct method *method)
{
    int count = strlen(method->parameters) > strlen("()");
    int depth = 0;
    for (const char *cursor = method->parameters; *cursor; cursor++) {
        depth += (strchr("(<[", *cursor) != NULL) - (strchr(")>]", *cursor) != NULL);
        count += *cursor == ',' && depth == 1;
    }
    return count;
}

const struct method_shape *tail_graph_shape(struct tail_graph *graph, const struct method *method)
{
    struct map_entry *entry = map_insert(&graph->shapes, (uintptr_t)method);
    if (!entry->pointer) {
        // A delegate converts only to other instances of its own generic type.
        struct method_shape shape = {
            method_name_key(method), XXH3_64bits(method->type, strlen(method->type)) | 1,
            parameter_count(method), inference_lineage(graph->inference, method)};
        entry->pointer = arena_copy(graph->arena, &shape, sizeof(shape));
    }
    return entry->pointer;
}

void tail_graph_init(struct tail_graph *graph, struct arena *arena, struct inference *inference)
{
    struct map empty = {.arena = arena};
    *graph = (struct tail_graph){arena, empty, empty, empty, empty,
                                 empty, empty, empty, empty, inference};
}

static void add_edge(struct tail_graph *graph, struct tail_edge description)
{
    const struct method *root = description.record->nodes[0].method;
    struct map_entry *entry = map_insert(&graph->nodes, method_definition_key(root));
    if (!entry->pointer) {
        struct map_entry *namesakes = map_insert(&graph->nodes_by_name, method_name_key(root));
        struct tail_node node = {root, .next_namesake = namesakes->pointer};
        entry->pointer = namesakes->pointer = arena_copy(graph->arena, &node, sizeof(node));
    }
    struct tail_edge *edge = arena_copy(graph->arena, &description, sizeof(description));
    if (edge->target.passed)
        edge->target.passed = memcpy(edge->passed, edge->target.passed, sizeof(edge->passed));
    edge->from = entry->pointer;
    edge->next_from_node = edge->from->edges;
    edge->from->edges = edge;

    enum dispatch dispatch = edge->target.dispatch;
    bool is_named =
        edge->target.callee && (dispatch == DISPATCH_DIRECT || dispatch == DISPATCH_VIRTUAL);
    if (!is_named && dispatch != DISPATCH_HELPER)
        edge->target.dispatch = DISPATCH_INDIRECT;
    entry = map_insert(&graph->edges_by_target, !is_named ? UNNAMED_TARGET
                                                : dispatch == DISPATCH_DIRECT
                                                    ? method_definition_key(edge->target.callee)
                                                    : method_name_key(edge->target.callee));
    if (!entry->pointer)
        entry->pointer = ARENA_NEW(graph->arena, tail_edges, 1);
    tail_edges *edges = entry->pointer;
    *ARRAY_PUSH(graph->arena, edges) = edge;
}

static void add_jump(struct tail_graph *graph, const struct record *record, const struct span *span)
{
    for (uint32_t index = 0; index < span->reading_count; index++) {
        const struct reading *reading = &span->readings[index];
        add_edge(graph, (struct tail_edge){
                            .target = {reading->dispatch, reading->callee, reading->passed},
                            .record = record,
                            .place = reading->place,
                            .has_exact_offset = reading->has_exact_offset && !span->is_approximate,
                            .is_approximate = span->is_approximate,
                        });
    }
}

static bool has_jump_at(const struct tail_graph *graph, const struct record *record,
                        struct place site)
{
    const struct tail_node *node = tail_graph_node(graph, record->nodes[0].method);
    const struct tail_edge *edge = node ? node->edges : NULL;
    for (; edge && edge->record == record; edge = edge->next_from_node) {
        bool is_same_place =
            edge->place.node == site.node && edge->place.il_offset == site.il_offset;
        if (!edge->is_loop && (is_same_place || site.node == NO_NODE))
            return true;
    }
    return false;
}

// A loop has no jump out of the method, and nor has a `tail.` call that returns to the runtime's
// dispatcher to have it made.
static void add_decision(struct tail_graph *graph, const struct record *record,
                         const struct decision *decision)
{
    bool is_loop = decision->outcome == OUTCOME_TAIL_LOOP;
    if (!is_loop &&
        (decision->outcome != OUTCOME_TAIL_CALLED || has_jump_at(graph, record, decision->site)))
        return;
    const struct method *callee = is_loop ? record->nodes[0].method : decision->callee;
    enum dispatch dispatch = DISPATCH_DIRECT;
    if (!callee || callee->flags & METHOD_DELEGATE_INVOKE)
        dispatch = DISPATCH_INDIRECT;
    else if (callee->flags & METHOD_VIRTUAL && !is_loop)
        dispatch = DISPATCH_VIRTUAL;
    add_edge(graph, (struct tail_edge){
                        .target = {dispatch, callee},
                        .record = record,
                        .place = decision->site,
                        .is_loop = is_loop,
                        .has_exact_offset = decision->site.node != NO_NODE,
                        .is_approximate = decision->site.node == NO_NODE,
                    });
}

static void add_pointer(struct tail_graph *graph, uint64_t method_key, uint64_t delegate_type)
{
    struct map_entry *entry = map_insert(&graph->pointed_to, method_key);
    entry->value =
        !entry->value || entry->value == delegate_type ? delegate_type : ANY_DELEGATE_TYPE;
}

static void add_taken_address(struct tail_graph *graph, const struct taken_address *address)
{
    const struct method *constructor = address->delegate_constructor;
    uint64_t type =
        constructor ? tail_graph_shape(graph, constructor)->type_key : ANY_DELEGATE_TYPE;
    add_pointer(graph, method_definition_key(address->method), type);
    if (address->method->flags & METHOD_VIRTUAL) {
        add_pointer(graph, method_name_key(address->method), type);
        map_insert(&graph->virtual_types, type);
    }
    if (address->method->flags & METHOD_DELEGATE_INVOKE)
        map_insert(&graph->wrapping_types, type);
}

void tail_graph_add(struct tail_graph *graph, const struct record *record)
{
    for (uint32_t index = 0; index < record->span_count; index++) {
        if (record->spans[index].kind == SPAN_TAIL_JUMP)
            add_jump(graph, record, &record->spans[index]);
    }
    for (uint32_t index = 0; index < record->decision_count; index++)
        add_decision(graph, record, &record->decisions[index]);
    for (uint32_t index = 0; index < record->pointed_to_count; index++)
        add_taken_address(graph, &record->pointed_to[index]);
}

void tail_graph_add_opaque(struct tail_graph *graph, const struct method *method)
{
    map_insert(&graph->opaque, method_definition_key(method));
}

struct tail_node *tail_graph_node(const struct tail_graph *graph, const struct method *method)
{
    const struct map_entry *entry = map_find(&graph->nodes, method_definition_key(method));
    return entry ? entry->pointer : NULL;
}

struct tail_node *tail_graph_namesakes(struct tail_graph *graph, const struct method *method)
{
    const struct map_entry *entry =
        map_find(&graph->nodes_by_name, tail_graph_shape(graph, method)->name_key);
    return entry ? entry->pointer : NULL;
}

bool tail_graph_is_opaque(const struct tail_graph *graph, const struct method *method)
{
    return map_find(&graph->opaque, method_definition_key(method));
}

// A lambda or a dynamic method has no other use, wherever its delegate was made.
static bool has_pointer(struct tail_graph *graph, uint64_t method_key, const struct method *invoke)
{
    const struct map_entry *entry = map_find(&graph->pointed_to, method_key);
    if (!entry || !invoke || entry->value == ANY_DELEGATE_TYPE)
        return entry;
    uint64_t type = tail_graph_shape(graph, invoke)->type_key;
    return entry->value == type || map_find(&graph->wrapping_types, type) ||
           map_find(&graph->wrapping_types, ANY_DELEGATE_TYPE);
}

bool tail_graph_is_pointed_to(struct tail_graph *graph, const struct method *method,
                              const struct method *invoke)
{
    return has_pointer(graph, method_definition_key(method), invoke) ||
           (method->flags & METHOD_VIRTUAL &&
            has_pointer(graph, tail_graph_shape(graph, method)->name_key, invoke));
}

void tail_graph_note_code(struct tail_graph *graph, const struct code *code)
{
    const struct method *root = code->root;
    bool is_unwatched = code->tier == TIER_PRECOMPILED || code->may_hide_inlinees;
    graph->has_unwatched_code |= is_unwatched;
    if (!root->module || graph->has_unrecorded_pointers)
        return;
    // The delegate of a dynamic method can lead to nothing else.
    bool is_binder = strncmp(root->name, DELEGATE_BINDER, strlen(DELEGATE_BINDER)) == 0 &&
                     !strstr(root->name, "NoSecurityCheck") &&
                     !strstr(root->name, "DynamicMethod") && !strstr(root->type, "DynamicMethod");
    graph->has_unrecorded_pointers =
        root->module->is_framework
            ? is_binder && pointers_may_be_reflected(inference_resolver(graph->inference))
            : is_unwatched;
}

static bool is_users(const struct method *method)
{
    return method && method->module && !method->module->is_framework;
}

bool tail_graph_knows_pointers_to(struct tail_graph *graph, const struct method *method,
                                  const struct method *invoke, const struct method *caller)
{
    bool is_virtual = method->flags & METHOD_VIRTUAL;
    if (graph->has_unrecorded_pointers || !method->module)
        return false;
    if (is_users(method) && !is_virtual)
        return true;
    // The framework can name any other: in unwatched code, and by reflection for its own use. An
    // override may also have another name than the method that was pointed to.
    return !graph->has_unwatched_code && is_users(caller) &&
           !(is_virtual &&
             (map_find(&graph->virtual_types, ANY_DELEGATE_TYPE) ||
              map_find(&graph->virtual_types, tail_graph_shape(graph, invoke)->type_key)));
}
