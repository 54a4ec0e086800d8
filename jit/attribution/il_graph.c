#include "jit/attribution/il_graph.h"

#include "jit/attribution/il_constants.h"
#include "jit/attribution/il_effects.h"
#include "jit/attribution/il_objects.h"
#include "jit/attribution/il_spots.h"
#include "jit/base/memory.h"

enum {
    DEEPEST_INLINING = 1000, // the JIT's own limit
    IL_BYTES_A_STEP = 2,     // about
};

struct arrival {
    uint32_t earliest_step;
    bool is_dead;
    index_array stack;
};

struct jump {
    uint32_t from;
    uint32_t target;
    bool leaves;
};

struct builder {
    struct il_evaluator evaluator;
    struct arena *arena;
    struct il_graph *graph;
    const struct evidence *evidence;
    struct il_spots spots;
    uint32_t last; // the step that falls into the next one; NOWHERE in dead code
    uint32_t depth;
    bool is_dead;
    enum handler_kind handler;
};

// One node, as it is read.
struct walk {
    uint32_t node;
    const struct node_evidence *evidence;
    struct spot *spots;
    struct il_frame frame;
    uint32_t statement;
    uint32_t first_unspilled; // step of that statement
    enum handler_kind outer_handler;
    bool is_dead; // its call is
    bool follows_tail_prefix;
    ARRAY(struct jump) jumps;
    ARRAY(struct jump) handler_ends; // `target` is the offset of the endfinally itself
    index_array returns;
    uint32_t live_returns;
    uint32_t result;
};

static uint32_t build_node(struct builder *builder, uint32_t node, struct index_list arguments);

static uint32_t unknown_value(struct builder *builder)
{
    return il_new_value(&builder->evaluator, (struct origin){0});
}

static void forget_memory(struct builder *builder)
{
    builder->evaluator.first_fresh = builder->graph->values.count;
}

static uint32_t add_step(struct builder *builder, struct step step)
{
    struct il_graph *graph = builder->graph;
    graph_add_edge(builder->arena, &graph->flow, builder->last, graph->steps.count);
    step.is_dead = builder->is_dead;
    step.handler = builder->handler;
    builder->last = graph->steps.count;
    *ARRAY_PUSH(builder->arena, &graph->steps) = step;
    return builder->last;
}

static struct step step_at(const struct walk *walk, uint32_t il_offset, uint32_t traits)
{
    return (struct step){.node = walk->node,
                         .il_offset = il_offset,
                         .statement = walk->statement,
                         .traits = traits,
                         .is_in_marked_statement = walk->statement < walk->evidence->il.size &&
                                                   walk->spots[walk->statement].is_marked};
}

// Makes one step that all of `sources` lead to.
static void join(struct builder *builder, struct step step, const index_array *sources)
{
    builder->last = NOWHERE;
    uint32_t joined = add_step(builder, step);
    for (uint32_t index = 0; index < sources->count; index++)
        graph_add_edge(builder->arena, &builder->graph->flow, sources->items[index], joined);
    if (sources->count)
        il_forget_accesses_after(&builder->evaluator, sources->items[0]);
}

static void merge_stacks(struct builder *builder, index_array *into, const index_array *other)
{
    for (uint32_t index = 0; index < into->count && index < other->count; index++) {
        if (into->items[index] != other->items[index])
            into->items[index] = unknown_value(builder);
    }
}

static void add_jump(struct builder *builder, struct walk *walk, uint32_t target, bool leaves,
                     bool is_dead)
{
    *ARRAY_PUSH(builder->arena, &walk->jumps) = (struct jump){builder->last, target, leaves};
    struct spot *spot = &walk->spots[target];
    const index_array *stack = &walk->frame.stack;
    if (spot->arrival && (is_dead || !spot->arrival->is_dead)) {
        if (!is_dead)
            merge_stacks(builder, &spot->arrival->stack, stack);
        return;
    }
    uint32_t earliest_step = spot->arrival ? spot->arrival->earliest_step : builder->last;
    spot->arrival = ARENA_NEW(builder->arena, struct arrival, 1);
    *spot->arrival = (struct arrival){
        earliest_step,
        is_dead,
        {arena_copy(builder->arena, stack->items, stack->count * sizeof(*stack->items)),
         stack->count, stack->count}};
}

static bool is_live_handler(const struct walk *walk, uint32_t offset)
{
    for (uint32_t index = 0; walk->spots[offset].is_handler && index < walk->evidence->block_count;
         index++) {
        const struct protected_block *block = &walk->evidence->blocks[index];
        if (block->handler_offset == offset || block->filter_offset == offset)
            return block->try_offset >= offset || !walk->spots[block->try_offset].is_dead;
    }
    return false;
}

static void pass_label(struct builder *builder, struct walk *walk, uint32_t offset)
{
    struct spot *spot = &walk->spots[offset];
    index_array *stack = &walk->frame.stack;
    bool falls_in = builder->last != NOWHERE && !builder->is_dead;
    bool jumps_in = spot->arrival && !spot->arrival->is_dead;
    if (falls_in && jumps_in)
        merge_stacks(builder, stack, &spot->arrival->stack);
    else if (!falls_in && spot->arrival)
        *stack = spot->arrival->stack;
    else if (builder->last == NOWHERE)
        stack->count = 0;
    builder->is_dead =
        walk->is_dead ||
        (!falls_in && !jumps_in && !spot->is_loop_head && !is_live_handler(walk, offset) &&
         (spot->arrival || builder->last != NOWHERE || spot->is_handler));
    if (spot->arrival) {
        il_forget_accesses_after(&builder->evaluator, spot->arrival->earliest_step);
        il_forget_assignments_after(&walk->frame, spot->arrival->earliest_step);
    } else if (builder->last == NOWHERE) {
        il_forget_accesses_after(&builder->evaluator, 0);
    }
    if (spot->is_handler)
        il_forget_assignments_after(&walk->frame, 0);
    if (spot->has_exception)
        il_push(&builder->evaluator, &walk->frame, unknown_value(builder));
    walk->frame.block++;
    forget_memory(builder);
}

// The JIT moves what waits on the stack into statements of their own, which have no mark and come
// before the one that has.
static void spill(struct builder *builder, struct walk *walk)
{
    struct step *steps = builder->graph->steps.items;
    for (; walk->first_unspilled < builder->graph->steps.count; walk->first_unspilled++) {
        struct step *step = &steps[walk->first_unspilled];
        step->may_precede_mark |= step->node == walk->node || !step->is_in_marked_statement;
    }
}

static void add_inlinees(struct builder *builder, struct walk *walk, uint32_t offset,
                         struct index_list arguments, index_array *ends, uint32_t *result)
{
    uint32_t entry = builder->last;
    bool is_dead = builder->is_dead;
    enum handler_kind handler = builder->handler;
    for (uint32_t copy = walk->spots[offset].first_copy; copy;
         copy = builder->spots.next_copies[copy]) {
        builder->last = entry;
        builder->graph->entries[copy] = entry;
        // A delegate's target does not get the delegate, nor a boxed struct's method the box.
        const struct token_fact *fact = node_fact_at(walk->evidence, offset);
        bool keeps_arguments = fact->dispatch != DISPATCH_INDIRECT;
        *result = build_node(builder, copy, keeps_arguments ? arguments : (struct index_list){0});
        builder->is_dead = is_dead;
        builder->handler = handler;
        if (builder->last != NOWHERE)
            *ARRAY_PUSH(builder->arena, ends) = builder->last;
        if (fact->dispatch != DISPATCH_DIRECT)
            il_forget_accesses_after(&builder->evaluator, entry);
    }
    builder->last = entry;
}

// Of the intrinsics: the indexers of strings, spans and arrays, and vectors made from arrays.
static bool checks_bounds(const struct method *intrinsic)
{
    static const char *const names[] = {"get_Chars", "get_Item", "Get",   "Set",
                                        "Address",   ".ctor",    "CopyTo"};
    for (size_t index = 0; intrinsic && index < COUNT_OF(names); index++) {
        if (strcmp(intrinsic->name, names[index]) == 0)
            return true;
    }
    return false;
}

static void add_real_call(struct builder *builder, struct step step, struct index_list arguments)
{
    struct il_graph *graph = builder->graph;
    const struct token_fact *fact = step.fact;
    step.traits |= STEP_CALLS | STEP_COMPUTES;
    forget_memory(builder);
    if (fact->may_be_expanded) {
        // It may stand for any of these, as Span's indexer or Interlocked.Add does.
        step.traits |=
            STEP_USES_HELPER | STEP_CASTS | (checks_bounds(fact->callee) ? STEP_CHECKS_BOUNDS : 0);
        if (arguments.count)
            il_access(&builder->evaluator, &step, arguments.items[0], ANY_OFFSET);
    }
    if (fact->callee && fact->callee->flags & METHOD_NATIVE)
        step.traits |= STEP_USES_HELPER;
    step.arguments = graph->arguments.count;
    for (uint32_t index = 0; index < fact->register_prefix; index++)
        *ARRAY_PUSH(builder->arena, &graph->arguments) =
            index < arguments.count ? arguments.items[index] : 0;
    if (fact->became_loop)
        graph_add_edge(builder->arena, &graph->flow, builder->last, 0);
    add_step(builder, step);
}

static struct index_list pop_arguments(struct builder *builder, struct walk *walk,
                                       enum il_opcode opcode, const struct token_fact *fact)
{
    if (opcode == IL_CALLI)
        il_pop(&walk->frame);
    uint32_t *arguments = ARENA_NEW(builder->arena, uint32_t, fact->argument_count + 1);
    uint32_t first_popped = opcode == IL_NEWOBJ;
    for (uint32_t index = fact->argument_count; index-- > first_popped;)
        arguments[index] = il_pop(&walk->frame);
    if (opcode == IL_NEWOBJ)
        arguments[0] = il_new_value(&builder->evaluator, (struct origin){.kind = ORIGIN_RESULT});
    return (struct index_list){arguments, fact->argument_count};
}

static void add_call(struct builder *builder, struct walk *walk,
                     const struct il_instruction *instruction, struct step step)
{
    const struct token_fact *fact = step.fact;
    struct index_list arguments = pop_arguments(builder, walk, instruction->opcode, fact);
    bool has_copy = walk->spots[instruction->offset].first_copy;

    // What comes before the call proper: a null check, an allocation, a static constructor.
    struct step before = step;
    if (instruction->opcode == IL_CALLVIRT)
        il_access(&builder->evaluator, &before, arguments.items[0],
                  fact->dispatch == DISPATCH_INDIRECT ? ANY_OFFSET : 0);
    if (instruction->opcode == IL_NEWOBJ)
        before.traits |= STEP_COMPUTES;
    before.traits |= STEP_USES_HELPER;
    if (walk->frame.stack.count || has_copy || fact->dispatch != DISPATCH_DIRECT ||
        instruction->opcode == IL_NEWOBJ || fact->was_candidate || fact->may_be_expanded)
        spill(builder, walk);
    add_step(builder, before);

    index_array ends = {0};
    uint32_t result = 0;
    add_inlinees(builder, walk, instruction->offset, arguments, &ends, &result);
    if (!has_copy || fact->dispatch != DISPATCH_DIRECT) {
        step.traits =
            (has_copy ? STEP_HAS_COPY : 0) | (walk->follows_tail_prefix ? STEP_HAS_TAIL_PREFIX : 0);
        add_real_call(builder, step, arguments);
        uint32_t token =
            fact->dispatch == DISPATCH_DIRECT && fact->callee ? fact->callee->token : 0;
        bool is_plain = !has_copy && !fact->may_be_expanded;
        result = il_new_value(&builder->evaluator,
                              (struct origin){is_plain ? ORIGIN_RESULT : ORIGIN_UNKNOWN, 0, token});
        for (uint32_t index = 0; index < ends.count; index++)
            graph_add_edge(builder->arena, &builder->graph->flow, ends.items[index],
                           builder->graph->steps.count);
        if (has_copy)
            add_step(builder, step_at(walk, instruction->offset, 0));
    } else {
        // Even after an inlinee that never returns, the JIT has imported the rest.
        builder->last = ends.count ? ends.items[0] : NOWHERE;
        if (!ends.count)
            add_step(builder, step_at(walk, instruction->offset, 0));
    }
    result = il_objects_follow(&builder->evaluator, instruction, fact, arguments.items, result);
    if (instruction->opcode == IL_NEWOBJ)
        il_push(&builder->evaluator, &walk->frame, arguments.items[0]);
    else if (fact->returns_value)
        il_push(&builder->evaluator, &walk->frame, result ? result : unknown_value(builder));
}

static void add_branch(struct builder *builder, struct walk *walk,
                       const struct il_instruction *instruction, struct step step)
{
    uint32_t operands[2] = {0};
    for (int position = (uint8_t)instruction->pops; position-- > 0;)
        operands[position] = il_pop(&walk->frame);
    bool leaves = instruction->opcode == IL_LEAVE;
    if (leaves)
        walk->frame.stack.count = 0;
    int64_t choice;
    bool is_decided = il_fold(&builder->graph->values, builder->evaluator.first_fresh,
                              instruction->opcode, operands, &choice);
    if ((instruction->opcode == IL_BRTRUE || instruction->opcode == IL_BRFALSE) &&
        il_object_exists(&builder->evaluator, operands[0])) {
        is_decided = true;
        choice = instruction->opcode == IL_BRTRUE;
    }
    step.traits = instruction->flow != IL_FLOW_BRANCH ? STEP_COMPUTES | STEP_BRANCHES
                  : leaves                            ? STEP_ENDS_HANDLER
                                                      : 0;
    step.case_count = instruction->flow == IL_FLOW_SWITCH ? instruction->target_count : 0;
    add_step(builder, step);
    if (walk->frame.stack.count)
        spill(builder, walk);

    bool is_dead = builder->is_dead;
    if (instruction->flow == IL_FLOW_SWITCH) {
        for (uint32_t index = 0; index < instruction->target_count; index++)
            add_jump(builder, walk, il_switch_target(instruction, index), false,
                     is_dead || (is_decided && choice != index));
        builder->is_dead |= is_decided && choice < instruction->target_count;
        return;
    }
    add_jump(builder, walk, instruction->target, leaves, is_dead || (is_decided && !choice));
    builder->is_dead |= is_decided && choice;
    if (instruction->flow == IL_FLOW_BRANCH)
        builder->last = NOWHERE;
}

static void add_exit(struct builder *builder, struct walk *walk,
                     const struct il_instruction *instruction, struct step step)
{
    uint32_t result = il_pop(&walk->frame);
    step.traits = instruction->flow == IL_FLOW_THROW         ? STEP_THROWS
                  : instruction->flow == IL_FLOW_END_HANDLER ? STEP_ENDS_HANDLER
                                                             : 0;
    uint32_t added = add_step(builder, step);
    builder->last = NOWHERE;
    if (instruction->flow == IL_FLOW_END_HANDLER)
        *ARRAY_PUSH(builder->arena, &walk->handler_ends) =
            (struct jump){added, instruction->offset, false};
    if (instruction->flow != IL_FLOW_RETURN)
        return;
    *ARRAY_PUSH(builder->arena, &walk->returns) = added;
    if (!builder->is_dead)
        walk->result = !walk->live_returns++ || walk->result == result ? result : 0;
}

static bool names_member(enum il_opcode opcode, enum il_flow flow)
{
    return flow == IL_FLOW_CALL || (opcode >= IL_LDFLD && opcode <= IL_STSFLD);
}

static void add_instruction(struct builder *builder, struct walk *walk,
                            const struct il_instruction *instruction)
{
    struct spot *spot = &walk->spots[instruction->offset];
    bool is_label = spot->arrival || spot->is_loop_head || spot->is_handler;
    // A mark proves that the JIT got here, whatever we took for dead.
    if (is_label || (spot->is_marked && builder->last == NOWHERE))
        pass_label(builder, walk, instruction->offset);
    else if (builder->last == NOWHERE)
        return;
    spot->is_dead = builder->is_dead;
    if (!walk->frame.stack.count || spot->is_marked) {
        walk->statement = instruction->offset;
        walk->first_unspilled = builder->graph->steps.count;
    }
    builder->handler = spot->handler > walk->outer_handler ? spot->handler : walk->outer_handler;
    if (is_label || spot->is_marked) {
        uint32_t traits = (spot->is_marked ? STEP_MARKED : 0) | (spot->is_handler ? STEP_OPEN : 0);
        spot->step = add_step(builder, step_at(walk, instruction->offset, traits)) + 1;
    }

    struct step step = step_at(walk, instruction->offset, 0);
    if (instruction->size > sizeof(uint32_t))
        step.fact = node_fact_at(walk->evidence, instruction->offset);
    bool is_call = instruction->flow == IL_FLOW_CALL;
    if (names_member(instruction->opcode, instruction->flow) &&
        (!step.fact || is_call != (step.fact->kind == FACT_CALL))) {
        builder->last = NOWHERE; // the JIT folded a branch, and never came here
    } else if (is_call) {
        add_call(builder, walk, instruction, step);
    } else if (instruction->flow == IL_FLOW_NEXT || instruction->flow == IL_FLOW_PREFIX) {
        il_evaluate(&builder->evaluator, &walk->frame, instruction, &step);
        // A store or a cast is a statement in itself, and `dup` needs a temporary.
        bool is_statement = step.traits & (STEP_ASSIGNS | STEP_STORES | STEP_USES_HELPER);
        if (instruction->opcode == IL_DUP || (is_statement && walk->frame.stack.count))
            spill(builder, walk);
        if (step.traits)
            add_step(builder, step);
    } else if (instruction->flow <= IL_FLOW_SWITCH) {
        add_branch(builder, walk, instruction, step);
    } else {
        add_exit(builder, walk, instruction, step);
    }
    if (instruction->opcode == IL_VOLATILE || step.traits & STEP_STORES ||
        (instruction->opcode >= IL_STELEM_I && instruction->opcode <= IL_STELEM))
        forget_memory(builder);
    walk->follows_tail_prefix = instruction->opcode == IL_TAIL ||
                                (walk->follows_tail_prefix && instruction->flow == IL_FLOW_PREFIX);
}

static bool is_within(uint32_t offset, uint32_t start, uint32_t size)
{
    return offset - start < size;
}

static uint32_t step_of_spot(const struct walk *walk, uint32_t offset)
{
    return offset < walk->evidence->il.size ? walk->spots[offset].step - 1 : NOWHERE;
}

// The JIT either clones a finally block into the path of a leave, or calls it as a funclet, which
// the path then skips. So a leave may pass through any of the blocks that it crosses.
static void link_jump(struct builder *builder, const struct walk *walk, struct jump jump)
{
    struct graph *flow = &builder->graph->flow;
    index_array sources = {&jump.from, 1, 1};
    uint32_t origin = builder->graph->steps.items[jump.from].il_offset;
    for (uint32_t index = 0; jump.leaves && index < walk->evidence->block_count; index++) {
        const struct protected_block *block = &walk->evidence->blocks[index];
        if (!block->is_finally || !is_within(origin, block->try_offset, block->try_size) ||
            is_within(jump.target, block->try_offset, block->try_size))
            continue;
        for (uint32_t source = 0; source < sources.count; source++)
            graph_add_edge(builder->arena, flow, sources.items[source],
                           step_of_spot(walk, block->handler_offset));
        for (uint32_t end = 0; end < walk->handler_ends.count; end++) {
            const struct jump *handler_end = &walk->handler_ends.items[end];
            if (is_within(handler_end->target, block->handler_offset, block->handler_size))
                *ARRAY_PUSH(builder->arena, &sources) = handler_end->from;
        }
    }
    for (uint32_t source = 0; source < sources.count; source++)
        graph_add_edge(builder->arena, flow, sources.items[source],
                       step_of_spot(walk, jump.target));
}

// Returns the value that the node returns, and leaves `last` at its exit.
static uint32_t build_node(struct builder *builder, uint32_t node, struct index_list arguments)
{
    if (builder->depth > DEEPEST_INLINING)
        return 0;
    builder->depth++;
    struct walk walk = {.node = node,
                        .evidence = &builder->evidence->nodes[node],
                        .spots = builder->spots.of_nodes[node],
                        .outer_handler = builder->handler,
                        .is_dead = builder->is_dead};
    uint32_t count;
    const struct il_instruction *instructions =
        il_spots_survey(builder->arena, walk.evidence, walk.spots, &count);
    il_survey_variables(builder->arena, instructions, count, arguments.count, &walk.frame);
    for (uint32_t index = 0; index < arguments.count; index++)
        walk.frame.variables[IL_ARGUMENTS][index].value = arguments.items[index];

    for (uint32_t index = 0; index < count; index++)
        add_instruction(builder, &walk, &instructions[index]);
    for (uint32_t index = 0; index < walk.jumps.count; index++)
        link_jump(builder, &walk, walk.jumps.items[index]);
    builder->is_dead = walk.is_dead;
    builder->handler = walk.outer_handler;
    uint32_t last_offset = count ? instructions[count - 1].offset : 0;
    join(builder, step_at(&walk, last_offset, node ? 0 : STEP_RETURNS), &walk.returns);
    builder->graph->exits[node] = builder->last;
    if (!walk.returns.count)
        builder->last = NOWHERE;
    builder->depth--;
    return walk.result;
}

// Growing these by doubling would copy them several times over.
static void reserve(struct arena *arena, const struct evidence *evidence,
                    const struct record *record, struct il_graph *graph)
{
    uint32_t expected = 2;
    for (uint32_t node = 0; node < record->node_count; node++)
        expected += (uint32_t)evidence->nodes[node].il.size / IL_BYTES_A_STEP + 2;
    ARRAY_RESERVE(arena, &graph->steps, expected);
    ARRAY_RESERVE(arena, &graph->values, expected);
    ARRAY_RESERVE(arena, &graph->flow.edges, expected + expected / 4);
}

void il_graph_build(struct arena *arena, const struct evidence *evidence,
                    const struct record *record, struct il_graph *graph)
{
    struct builder builder = {.evaluator = {.arena = arena, .graph = graph, .objects.arena = arena},
                              .arena = arena,
                              .graph = graph,
                              .evidence = evidence,
                              .spots = il_spots_create(arena, evidence, record),
                              .last = NOWHERE};
    reserve(arena, evidence, record, graph);
    graph->entries = ARENA_NEW(arena, uint32_t, record->node_count);
    graph->exits = ARENA_NEW(arena, uint32_t, record->node_count);
    for (uint32_t node = 0; node < record->node_count; node++)
        graph->entries[node] = graph->exits[node] = NOWHERE;
    unknown_value(&builder);
    add_step(&builder, (struct step){0});

    uint32_t argument_count = record->tier == TIER_OSR ? 0 : evidence->root_register_prefix;
    uint32_t *arguments = ARENA_NEW(arena, uint32_t, argument_count);
    for (uint32_t index = 0; index < argument_count; index++)
        arguments[index] =
            il_new_value(&builder.evaluator, (struct origin){ORIGIN_ARGUMENT, 0, index});
    build_node(&builder, 0, (struct index_list){arguments, argument_count});
    graph_finish(arena, &graph->flow, graph->steps.count);

    graph->mark_steps = ARENA_NEW(arena, uint32_t, evidence->mark_count);
    for (uint32_t index = 0; index < evidence->mark_count; index++) {
        const struct spot *spot = il_spot_at(&builder.spots, evidence, evidence->marks[index].node,
                                             evidence->marks[index].il_offset);
        graph->mark_steps[index] = spot ? spot->step - 1 : NOWHERE;
    }
}
