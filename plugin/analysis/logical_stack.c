#include "plugin/analysis/logical_stack.h"

#include <sys/param.h>

#include "jit/base/memory.h"
#include "plugin/analysis/stack_values.h"

// What became of a frame at one pc, under one callee.
struct resolution {
    struct caller caller;
    struct callee callee;
    struct explanation explanation; // of managed code
    struct frame_chain frames;
    uint32_t shown_depth; // how many of the outer frames the DWARF has
    const struct resolution *next;
};

struct stack_builder {
    struct target *target;
    struct inference *inference;
    struct map inferred_in_graph; // by the address of the code
    struct arena arena;
    struct tail_graph graph;
    bool has_graph;
    uint64_t graph_arrival; // of the newest code in the graph
    uint32_t module_count;
    struct arena until_new_code; // which may open new tail paths
    struct map resolutions;      // by pc
};

// A physical frame, with what the records say of it.
struct located_frame {
    struct caller code;
    uint64_t address; // inside the instruction that is being executed
    bool is_inferred;
    const struct code_region *funclet;   // NULL in a method's body
    const struct resolution *resolution; // NULL when the frame is no part of the logical stack
    struct frame_chain frames;           // if values have narrowed those of the resolution
};

struct build {
    struct stack_builder *builder;
    const struct physical_frame *physical;
    struct located_frame *located;
    uint32_t count;
    const struct frame_reader *reader;
    struct arena *arena;
    struct value_flow flow;
};

static void start_afresh(struct stack_builder *builder)
{
    arena_deinit(&builder->arena);
    arena_deinit(&builder->until_new_code);
    *builder = (struct stack_builder){
        builder->target, builder->inference, .module_count = builder->module_count,
        .inferred_in_graph.arena = &builder->arena, .resolutions.arena = &builder->until_new_code};
    tail_graph_init(&builder->graph, &builder->arena, builder->inference);
}

// A new module makes the inference start again, and so ends the life of what the graph holds.
bool stack_builder_catch_up(struct stack_builder *builder)
{
    struct module_list modules;
    struct error *error = target_modules(builder->target, &modules);
    bool can_go_on = !error && modules.count == builder->module_count;
    error_destroy(error);
    builder->has_graph = false;
    map_deinit(&builder->resolutions);
    arena_deinit(&builder->until_new_code);
    return can_go_on;
}

struct error *stack_builder_create(struct target *target, struct inference *inference,
                                   struct stack_builder **builder)
{
    struct module_list modules;
    TRY(target_modules(target, &modules));
    TRY(inference_update(inference, modules));
    *builder = memory_allocate(sizeof(**builder));
    if (!*builder)
        return &error_no_memory;
    (*builder)->target = target;
    (*builder)->inference = inference;
    start_afresh(*builder);
    (*builder)->module_count = modules.count;
    return NULL;
}

void stack_builder_hurry(struct stack_builder *builder)
{
    builder->graph.is_hurried = true;
}

void stack_builder_destroy(struct stack_builder *builder)
{
    if (builder)
        start_afresh(builder);
    memory_free(builder);
}

static void add_inferred(struct stack_builder *builder, const struct record *record)
{
    struct map_entry *entry = map_insert(&builder->inferred_in_graph, record->code_start);
    if (!entry->value++)
        tail_graph_add(&builder->graph, record);
}

static void add_precompiled(struct stack_builder *builder, const struct code *code)
{
    if (!inference_may_tail_call(builder->inference, code))
        return;
    const struct record *record =
        inference_complete(builder->inference, target_record(builder->target, code));
    if (record && !record->may_hide_inlinees)
        add_inferred(builder, record);
    else
        tail_graph_add_opaque(&builder->graph, code->root);
}

static struct error *build_graph(struct stack_builder *builder)
{
    struct code_list codes;
    TRY(target_codes(builder->target, &codes));
    uint64_t known = builder->graph_arrival;
    for (uint32_t index = 0; index < codes.count; index++) {
        const struct code *code = codes.items[index];
        if (code->arrival <= known)
            continue;
        builder->graph_arrival = MAX(builder->graph_arrival, code->arrival);
        tail_graph_note_code(&builder->graph, code);
        if (code->tier == TIER_PRECOMPILED)
            add_precompiled(builder, code);
        if (!code->has_call_links)
            continue;
        const struct record *record = target_record(builder->target, code);
        if (record)
            tail_graph_add(&builder->graph, record);
        else
            tail_graph_add_opaque(&builder->graph, code->root);
    }
    builder->has_graph = true;
    return NULL;
}

static struct located_frame locate(struct stack_builder *builder, struct physical_frame physical)
{
    struct located_frame frame = {.address = physical.pc - !physical.is_interrupted};
    const struct record *record = target_record_at(builder->target, frame.address);
    if (!record)
        return frame;
    const struct record *recorded = record;
    record = inference_complete(builder->inference, recorded);
    frame.is_inferred = record != recorded;
    uint32_t offset = (uint32_t)(frame.address - record->code_start);
    frame.code = (struct caller){record, record_span_at(record, offset), physical.trap};
    frame.funclet = record_funclet_at(record, offset);
    return frame;
}

static const struct method *root_of(const struct located_frame *frame)
{
    return frame->code.record->nodes[0].method;
}

// A funclet has the frame pointer of the call that it belongs to, once its prologue has run.
static uint32_t find_parent(const struct build *build, uint32_t funclet)
{
    const struct located_frame *child = &build->located[funclet];
    uint64_t frame_pointer = build->physical[funclet].frame_pointer;
    uint32_t nearest = funclet;
    for (uint32_t index = funclet + 1; index < build->count; index++) {
        const struct located_frame *frame = &build->located[index];
        if (frame->code.record != child->code.record || frame->funclet)
            continue;
        if (!frame_pointer || build->physical[index].frame_pointer == frame_pointer)
            return index;
        if (nearest == funclet)
            nearest = index;
    }
    return nearest;
}

static bool is_replaced_by(const struct located_frame *frame, const struct located_frame *inner)
{
    if (!frame->code.record || !inner->code.record || inner->code.record->tier != TIER_OSR)
        return false;
    enum tier tier = frame->code.record->tier;
    const struct span *span = frame->code.span;
    return (tier == TIER_QUICK || tier == TIER_INSTRUMENTED) &&
           root_of(frame)->id == root_of(inner)->id && span &&
           span->readings[0].dispatch == DISPATCH_HELPER;
}

// The outermost physical frame of the call that `first` is in. A catch or finally block stands for
// its method, and what threw has logically left the stack; code entered by on-stack replacement
// stands for the first-tier code that it replaced.
static uint32_t last_frame_of_call(const struct build *build, uint32_t first)
{
    const struct code_region *funclet = build->located[first].funclet;
    uint32_t last = funclet && !funclet->is_filter ? find_parent(build, first) : first;
    bool has_first_tier =
        last + 1 < build->count && is_replaced_by(&build->located[last + 1], &build->located[last]);
    return last + has_first_tier;
}

static const struct resolution *resolve(struct stack_builder *builder,
                                        const struct located_frame *frame, struct callee callee)
{
    struct arena *arena = &builder->until_new_code;
    // All native code is alike to us.
    uint64_t key = frame->code.record ? frame->address : (uintptr_t)callee.record;
    struct map_entry *entry = map_insert(&builder->resolutions, key | (key == 0));
    for (const struct resolution *known = entry->pointer; known; known = known->next) {
        if (known->caller.record == frame->code.record && known->caller.span == frame->code.span &&
            known->callee.kind == callee.kind && known->callee.record == callee.record &&
            known->caller.trap == frame->code.trap &&
            known->callee.is_behind_stub == callee.is_behind_stub)
            return known;
    }
    struct resolution resolution = {
        .caller = frame->code,
        .callee = callee,
        .shown_depth = 1,
        .next = entry->pointer,
    };
    if (frame->code.record) {
        resolution.explanation = call_explain(arena, &builder->graph, frame->code, callee, NULL);
        resolution.frames = explanation_frames(arena, builder->inference, &resolution.explanation);
    } else {
        resolution.frames = call_resolve_native(arena, &builder->graph, callee);
    }
    if (frame->code.span)
        resolution.shown_depth =
            frame_chain_at(arena, frame->code.record, frame->code.span->shown).count;
    entry->pointer = arena_copy(arena, &resolution, sizeof(resolution));
    return entry->pointer;
}

static const struct resolution *enter(struct stack_builder *builder,
                                      const struct located_frame *frame, uint32_t node,
                                      uint32_t line)
{
    const struct record *record = frame->code.record;
    struct arena *arena = &builder->until_new_code;
    struct source_position position = record->nodes[node].opening;
    position.line = line ? line : position.line;
    struct resolution resolution = {
        .frames = frame_chain_at(arena, record, (struct place){node, NO_IL_OFFSET, position}),
        .shown_depth = frame_shared_depth(record, node, frame->code.span->shown.node),
    };
    return arena_copy(arena, &resolution, sizeof(resolution));
}

static struct error *narrow_by_values(void *context)
{
    struct build *build = context;
    struct stack_link *links = ARENA_NEW(build->arena, struct stack_link, build->count + 1);
    uint32_t count = 0;
    for (uint32_t index = 0; index < build->count; index++) {
        const struct located_frame *frame = &build->located[index];
        if (frame->resolution && frame->code.record && !(root_of(frame)->flags & METHOD_STUB))
            links[count++] =
                (struct stack_link){index, frame->address, frame->code, frame->resolution->callee,
                                    frame->resolution->explanation};
    }
    stack_values_narrow(build->arena, &build->builder->graph, &build->flow, build->reader, links,
                        count);
    for (uint32_t index = 0; index < count; index++) {
        if (links[index].is_narrowed)
            build->located[links[index].physical_index].frames = explanation_frames(
                build->arena, build->builder->inference, &links[index].explanation);
    }
    return NULL;
}

static void narrow_failed_check(const struct build *build, uint32_t index)
{
    struct caller *code = &build->located[index].code;
    const struct frame_reader *reader = build->reader;
    struct suspect_list suspects = reader->read_suspects(reader->context, build->arena, index);
    if (!suspects.count) {
        struct check_clues clues = reader->read_clues(reader->context, index);
        suspects =
            failed_check_suspects(build->arena, reader->memory, code->record, code->span, &clues);
    }
    code->span =
        failed_check_narrow(&build->builder->until_new_code, code->record, code->span, suspects);
}

static struct error *resolve_frames(void *context)
{
    struct build *build = context;
    struct stack_builder *builder = build->builder;
    const struct callee none = {CALLEE_NONE};
    struct callee callee = none;
    for (uint32_t index = 0; index < build->count; index = last_frame_of_call(build, index) + 1) {
        struct located_frame *frame = &build->located[index];
        const struct record *record = frame->code.record;
        if (build->physical[index].is_interrupted)
            callee = none;
        if (record && root_of(frame)->flags & METHOD_STUB) {
            frame->resolution = resolve(builder, frame, none);
            callee.kind = callee.record ? CALLEE_MANAGED : CALLEE_NATIVE;
            callee.is_behind_stub = true;
            continue;
        }
        if (!builder->has_graph && callee.kind != CALLEE_NONE && (record || callee.record))
            TRY(build_graph(builder));
        if (build->reader && failed_check_is_open(frame->code.span))
            narrow_failed_check(build, index);
        uint32_t entered = build->physical[index].entered_node;
        frame->resolution =
            entered && frame->code.span && entered < record->node_count
                ? enter(builder, frame, entered, build->physical[index].entered_line)
                : resolve(builder, frame, callee);
        if (frame->is_inferred && record->decision_count)
            add_inferred(builder, record); // its caller has to know of recursion that became a loop
        if (frame->funclet && frame->funclet->is_filter)
            callee = none; // the runtime called the filter, not its method
        else
            callee = (struct callee){record ? CALLEE_MANAGED : CALLEE_NATIVE, record};
    }
    return build->reader ? arena_guard(build->arena, narrow_by_values, build) : NULL;
}

static struct error *guard_resolutions(void *context)
{
    struct build *build = context;
    return arena_guard(&build->builder->until_new_code, resolve_frames, build);
}

// Writes to `frames`, unless that is NULL, and returns their number.
static size_t lay_out(const struct build *build, struct logical_frame *frames)
{
    size_t count = 0;
    for (uint32_t index = 0; index < build->count; index++) {
        const struct resolution *resolution = build->located[index].resolution;
        if (!resolution)
            continue;
        struct frame_chain own =
            build->located[index].frames.count ? build->located[index].frames : resolution->frames;
        uint32_t depth = own.count;
        uint32_t entered = build->physical[index].entered_depth;
        if (entered && entered < resolution->shown_depth && entered < depth)
            depth = entered;
        for (; depth > 0; depth--, count++) {
            if (!frames)
                continue;
            frames[count] = own.frames[own.count - depth];
            frames[count].physical_index = index;
            frames[count].is_inferred = depth > resolution->shown_depth;
        }
    }
    return count;
}

struct error *logical_stack_build(struct stack_builder *builder, struct arena *arena,
                                  const struct physical_frame *physical, uint32_t physical_count,
                                  const struct frame_reader *reader, struct frame_chain *stack)
{
    AUTO_FREE struct located_frame *located =
        memory_allocate(((size_t)physical_count + 1) * sizeof(*located));
    if (!located)
        return &error_no_memory;
    for (uint32_t index = 0; index < physical_count; index++)
        located[index] = locate(builder, physical[index]);
    struct build build = {builder,
                          physical,
                          located,
                          physical_count,
                          reader,
                          arena,
                          {builder->inference, reader ? reader->heap : NULL}};
    struct error *error = arena_guard(&builder->arena, guard_resolutions, &build);
    value_flow_deinit(&build.flow);
    if (error) {
        start_afresh(builder);
        return error;
    }
    size_t count = lay_out(&build, NULL);
    struct logical_frame *frames = ARENA_NEW(arena, struct logical_frame, count + 1);
    if (!frames)
        return &error_no_memory;
    *stack = (struct frame_chain){frames, (uint32_t)lay_out(&build, frames)};
    return NULL;
}
