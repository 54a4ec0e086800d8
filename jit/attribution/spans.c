#include "jit/attribution/spans.h"

#include "jit/attribution/hoisting.h"
#include "jit/attribution/scope.h"

enum {
    MOST_PLAIN_READINGS = 6,
};

// What is said of the code between events, for as long as the same marks reach it.
struct plain_text {
    struct reaching_marks marks;
    struct span span;     // with no readings until it is first needed
    struct place reached; // the latest line of the mark's node that an event has shown, if any
};

struct writer_state {
    struct matching *matching;
    struct span_list *list;
    struct plain_text plain;
    struct place last_shown;
    bool is_in_plain_span;
};

static struct place place_of_step(const struct writer_state *state, uint32_t number)
{
    const struct step *step = matching_step(state->matching, number);
    return span_list_place(state->list, step->node, step->il_offset);
}

static void add_span(struct writer_state *state, struct span span)
{
    state->last_shown = span.shown;
    state->is_in_plain_span = false;
    span_list_add(state->list, span);
}

// Returns whether the readings are all that the marks allow.
static bool read_scopes(struct writer_state *state, const struct reaching_marks *marks)
{
    struct span_list *list = state->list;
    for (uint32_t mark = 0; mark < marks->count; mark++) {
        span_list_read(list, (struct reading){.place = place_of_step(state, marks->steps[mark])});
        const struct scope *scope = scope_of(state->matching, marks->steps[mark]);
        for (uint32_t index = 0; index < scope->moved_count; index++) {
            uint32_t step = scope->steps.items[index];
            if (matching_step(state->matching, step)->traits & STEP_COMPUTES)
                span_list_read(list, (struct reading){.place = place_of_step(state, step)});
            if (list->readings.count > MOST_PLAIN_READINGS) {
                list->readings.count = MOST_PLAIN_READINGS;
                return false;
            }
        }
        if (scope->is_cut_short)
            return false;
    }
    return marks->count;
}

// The DWARF shows the statement that the JIT named, so that stepping follows the source.
static void add_plain(struct writer_state *state, uint32_t offset, enum span_kind kind)
{
    struct span_list *list = state->list;
    struct span *span = &state->plain.span;
    if (span->reading_count) {
        for (uint32_t index = 0; index < span->reading_count; index++)
            *ARRAY_PUSH(list->arena, &list->readings) = span->readings[index];
    } else {
        span->is_approximate = !read_scopes(state, &state->plain.marks);
        if (!list->readings.count)
            span_list_read(list, (struct reading){.place = state->last_shown});
        span->shown = list->readings.items[0].place;
        span->reading_count = list->readings.count;
        span->readings = arena_copy(list->arena, list->readings.items,
                                    span->reading_count * sizeof(*span->readings));
    }
    if (state->plain.reached.position.line && span->reading_count > 1)
        span->shown = state->plain.reached;
    bool is_call = kind == SPAN_CALL || kind == SPAN_TAIL_JUMP;
    for (uint32_t index = 0; is_call && index < list->readings.count; index++)
        list->readings.items[index].dispatch = DISPATCH_HELPER;
    add_span(state, (struct span){.offset = offset,
                                  .kind = kind,
                                  .is_approximate = span->is_approximate,
                                  .shown = is_call ? span_list_shared_place(list) : span->shown});
    state->is_in_plain_span = kind == SPAN_PLAIN;
}

static void set_marks(struct writer_state *state, const struct reaching_marks *marks)
{
    if (marks->count && marks->count == state->plain.marks.count &&
        memcmp(marks->steps, state->plain.marks.steps, marks->count * sizeof(*marks->steps)) == 0)
        return;
    state->plain = (struct plain_text){.marks = *marks};
    state->is_in_plain_span = false;
}

static enum span_kind kind_of_event(const struct event *event)
{
    if (event->is_tail_jump)
        return SPAN_TAIL_JUMP;
    if (event->kind == EVENT_ACCESS || event->kind == EVENT_NONE)
        return event->kind == EVENT_ACCESS && event->can_fault ? SPAN_FAULT : SPAN_PLAIN;
    return event->kind == EVENT_DIVIDE ? SPAN_FAULT : SPAN_CALL;
}

static struct reading reading_of(const struct event *event, const struct token_fact *call,
                                 struct place place)
{
    enum span_kind kind = kind_of_event(event);
    if (kind != SPAN_CALL && kind != SPAN_TAIL_JUMP)
        return (struct reading){place, DISPATCH_NONE, NULL};
    if (event->target.method)
        return (struct reading){place, DISPATCH_DIRECT, event->target.method};
    if (event->kind == EVENT_CALL && call && call->kind == FACT_CALL)
        return (struct reading){place, call->dispatch, call->callee};
    return (struct reading){place, DISPATCH_HELPER, NULL};
}

// The search for tail paths follows objects from call to call. A delegate's target gets others.
static void note_passed_arguments(const struct matching *matching, const struct step *step,
                                  struct reading *reading)
{
    if (!(step->traits & STEP_CALLS) || step->fact->dispatch == DISPATCH_INDIRECT ||
        !reading->callee || !fact_may_call(step->fact, reading->callee))
        return;
    for (uint32_t index = 0; index < step->fact->register_prefix && index < PASSED_ARGUMENT_COUNT;
         index++) {
        const struct origin *origin =
            &matching->il.values.items[matching->il.arguments.items[step->arguments + index]];
        if (origin->kind == ORIGIN_ARGUMENT && origin->number < PASSED_ARGUMENT_COUNT)
            reading->passed[index] = (uint8_t)(origin->number + 1);
    }
}

// A getter's one load is its caller's null check too. An empty span gives it a place to stop at.
static void add_accessor(struct writer_state *state, const struct event *event, uint32_t offset)
{
    if (!event->accessor || event->is_approximate || event->candidates.count != 1)
        return;
    struct place place = place_of_step(state, event->accessor);
    if (place.node <= matching_step(state->matching, event->candidates.items[0])->node)
        return;
    span_list_read(state->list, (struct reading){.place = place});
    span_list_add(state->list, (struct span){.offset = offset, .shown = place});
}

// Once the code has got to a later statement that has no mark, it does not go back to the marked
// one.
static void follow_event(struct writer_state *state, uint32_t step, struct place place)
{
    const struct reaching_marks *marks = &state->plain.marks;
    if (marks->count != 1 || step < marks->steps[0])
        return;
    uint32_t node = matching_step(state->matching, marks->steps[0])->node;
    while (place.node > node)
        place = state->list->record->nodes[place.node].call_site;
    if (place.node == node)
        state->plain.reached = place;
}

// When the readings may all be wrong, not even their callers are known. The JIT's own accesses, as
// of a method table, cannot really fault, and keep their statement for the sake of stepping.
static void doubt_last_span(struct writer_state *state, enum span_kind kind)
{
    struct span *span = &state->list->spans.items[state->list->spans.count - 1];
    span->is_approximate = state->matching->is_optimized || span->is_approximate;
    if (span->is_approximate && kind != SPAN_FAULT) {
        span->shown = (struct place){0, NO_IL_OFFSET, {0}};
        span->starts_statement = false;
    }
}

// Returns false for an event that says no more than the plain code around it.
static bool add_event(struct writer_state *state, const struct event *event, uint32_t offset)
{
    enum span_kind kind = kind_of_event(event);
    if (kind == SPAN_PLAIN && (event->candidates.count != 1 || event->is_approximate))
        return false;
    if (!event->candidates.count) {
        add_plain(state, offset, kind);
        // Only a helper may come from nowhere in the IL.
        if (event->is_approximate || (event->kind != EVENT_HELPER && event->kind != EVENT_FUNCLET))
            doubt_last_span(state, kind);
        return true;
    }
    add_accessor(state, event, offset);
    for (uint32_t index = 0; index < event->candidates.count; index++) {
        uint32_t step = event->candidates.items[index];
        struct reading reading = reading_of(event, matching_step(state->matching, step)->fact,
                                            place_of_step(state, step));
        reading.is_division =
            matching_step(state->matching, step)->traits & STEP_DIVIDES && kind == SPAN_FAULT;
        // The JIT calls some helpers ahead of the code that needs them.
        reading.has_exact_offset = kind != SPAN_PLAIN && event->kind != EVENT_HELPER;
        if (kind == SPAN_TAIL_JUMP || reading.dispatch == DISPATCH_VIRTUAL)
            note_passed_arguments(state->matching, matching_step(state->matching, step), &reading);
        span_list_read(state->list, reading);
    }
    struct place shown = span_list_shared_place(state->list);
    // A statement that the JIT folded into another still needs an address to stop at.
    bool is_new_line = shown.node != state->last_shown.node ||
                       shown.position.line != state->last_shown.position.line;
    // A breakpoint on the line belongs in the loop.
    bool is_hoisted = shown.position.line && event_is_hoisted(state->matching, event);
    add_span(state,
             (struct span){.offset = offset,
                           .kind = kind,
                           .starts_statement = is_new_line && shown.position.line && !is_hoisted,
                           .is_approximate = event->is_approximate,
                           .shown = shown});
    if (event->is_approximate)
        doubt_last_span(state, kind);
    else if (event->candidates.count == 1 && !is_hoisted)
        follow_event(state, event->candidates.items[0], shown);
    return true;
}

// The block that throws has the readings of all its checks, and the plugin may tell them apart.
static void add_check(struct writer_state *state, const struct event *check, uint32_t offset)
{
    for (uint32_t index = 0; index < check->candidates.count; index++)
        span_list_read(state->list,
                       (struct reading){place_of_step(state, check->candidates.items[index]),
                                        .has_exact_offset = true});
    span_list_add(state->list, (struct span){.offset = offset,
                                             .kind = SPAN_FAULT,
                                             .is_approximate = check->is_approximate,
                                             .shown = span_list_shared_place(state->list)});
    state->is_in_plain_span = false;
}

// At its mark, a statement is about to run, wherever its first instruction comes from.
static void add_statement(struct writer_state *state, uint32_t offset, uint32_t step)
{
    struct reaching_marks marks = {{step}, step != NOWHERE};
    set_marks(state, &marks);
    if (step == NOWHERE)
        return;
    struct place place = place_of_step(state, step);
    span_list_read(state->list, (struct reading){.place = place});
    add_span(state, (struct span){.offset = offset, .starts_statement = true, .shown = place});
}

static bool starts_region(const struct record *record, uint32_t *region, uint32_t offset)
{
    if (*region >= record->region_count || record->regions[*region].offset > offset)
        return offset == 0;
    ++*region;
    return true;
}

static uint32_t prologue_end(const struct record *record, uint32_t regions_started)
{
    if (!regions_started)
        return 0;
    const struct code_region *region = &record->regions[regions_started - 1];
    return region->offset + region->prologue_size;
}

// Optimized code may have no mark for its first statement, which then starts with the first
// instruction that does more than move a value into place.
static bool stays_in_prologue(const struct matching *matching,
                              const struct code_instruction *instruction)
{
    const struct machine_instruction *machine = &instruction->machine;
    if (!matching->is_optimized)
        return matching->evidence->mark_count;
    // Before that it may clear the frame, in a loop.
    bool jumps_ahead = machine->operation >= MACHINE_JUMP && machine->immediate >= 0;
    if (instruction->offset < matching->evidence->arguments_placed &&
        instruction->event == NOWHERE && !jumps_ahead)
        return true;
    bool moves_value = machine->operation == MACHINE_MOVE && machine->kinds[1] == OPERAND_REGISTER;
    bool sets_frame = (machine->registers[0] == RBP && matching->code.has_frame_pointer) ||
                      (machine->operation == MACHINE_NOTHING && !machine->memory_size);
    bool fills_frame = machine->kinds[0] == OPERAND_MEMORY && machine->operation != MACHINE_COMPARE;
    return instruction->event == NOWHERE && (moves_value || sets_frame || fills_frame);
}

static struct place place_of_mark(const struct span_list *list, uint32_t mark)
{
    const struct evidence *evidence = list->evidence;
    if (mark >= evidence->mark_count || evidence->marks[mark].node >= list->record->node_count)
        return span_list_place(list, 0, 0);
    return span_list_place(list, evidence->marks[mark].node, evidence->marks[mark].il_offset);
}

void spans_from_matching(struct matching *matching, struct span_list *list)
{
    const struct evidence *evidence = matching->evidence;
    const struct code_graph *code = &matching->code;
    struct writer_state state = {matching, list, .last_shown = span_list_place(list, 0, 0)};
    uint32_t block = 0;
    uint32_t mark = 0;
    uint32_t region = 0;
    for (uint32_t index = 0; index < code->instructions.count; index++) {
        const struct code_instruction *instruction = &code->instructions.items[index];
        uint32_t offset = instruction->offset;
        if (block < code->blocks.count && code->blocks.items[block].first == index)
            set_marks(&state, &code->blocks.items[block++].marks_at_start);
        if (starts_region(list->record, &region, offset)) {
            span_list_add_prologue(list, offset, place_of_mark(list, mark));
            state.last_shown = list->spans.items[list->spans.count - 1].shown;
        }
        // It goes on to set up the frame and store the arguments, until the first statement.
        bool has_mark = mark < evidence->mark_count && evidence->marks[mark].offset <= offset;
        if (list->spans.items[list->spans.count - 1].kind == SPAN_PROLOGUE &&
            (offset < prologue_end(list->record, region) ||
             (!has_mark && stays_in_prologue(matching, instruction))))
            continue;
        bool is_said = false;
        for (; mark < evidence->mark_count && evidence->marks[mark].offset <= offset; mark++) {
            add_statement(&state, offset, matching->il.mark_steps[mark]);
            is_said |= matching->il.mark_steps[mark] != NOWHERE;
        }
        if (instruction->event != NOWHERE)
            is_said |= add_event(&state, &code->events.items[instruction->event], offset);
        const struct event *check = code->blocks.items[block - 1].check;
        if (check && check->instruction == index)
            add_check(&state, check, offset);
        else if (!is_said && !state.is_in_plain_span)
            add_plain(&state, offset, SPAN_PLAIN);
    }
}
