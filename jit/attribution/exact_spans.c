#include "jit/attribution/exact_spans.h"

#include "jit/attribution/byte_pairs.h"
#include "jit/attribution/machine_code.h"
#include "jit/base/memory.h"

enum {
    MOST_ALTERNATIVES = 256,
};

struct progress {
    uint32_t line;   // of the latest statement, plus one
    uint32_t passed; // how many sequence points are at or before the latest mark
};

struct walk {
    struct span_list *list;
    const struct code_mark *marks; // in force: one, or alternatives
    uint32_t mark_count;
    struct place place;        // of the first of them
    uint32_t last_call;        // the span of the latest call for that place, or zero
    struct progress *progress; // by node
    uint32_t next_exit; // the last that was found, of the bytes that could begin a call or a jump
};

// Most marks only go on with the line of the one before.
static bool goes_on(const struct walk *walk)
{
    const struct span *last = &walk->list->spans.items[walk->list->spans.count - 1];
    return last->kind == SPAN_PLAIN && last->reading_count == 1 &&
           last->shown.node == walk->place.node &&
           last->shown.position.line == walk->place.position.line &&
           last->shown.position.file == walk->place.position.file;
}

static void add_alternatives(struct walk *walk, struct span span)
{
    struct span_list *list = walk->list;
    span.is_approximate = walk->mark_count > MOST_ALTERNATIVES;
    for (uint32_t index = 0; index < walk->mark_count && index < MOST_ALTERNATIVES; index++) {
        const struct code_mark *mark = &walk->marks[index];
        span_list_read(list,
                       (struct reading){span_list_place(list, mark->node, mark->il_offset),
                                        span.kind == SPAN_PLAIN ? DISPATCH_NONE : DISPATCH_HELPER});
    }
    span.shown =
        span.is_approximate ? (struct place){0, NO_IL_OFFSET} : span_list_shared_place(list);
    span_list_add(list, span);
}

static void add_span(struct walk *walk, uint32_t offset, enum span_kind kind, bool starts_statement,
                     const struct token_fact *call)
{
    if (walk->mark_count > 1) {
        add_alternatives(walk, (struct span){offset, kind});
        return;
    }
    if (kind == SPAN_PLAIN && !starts_statement && goes_on(walk))
        return;
    struct reading *reading =
        span_list_add_exact(walk->list, offset, kind, starts_statement, &walk->place);
    if (kind != SPAN_PLAIN) {
        reading->dispatch = call ? call->dispatch : DISPATCH_HELPER;
        reading->callee = call ? call->callee : NULL;
    }
}

static bool enters_line(struct walk *walk, struct place place)
{
    bool is_new = walk->progress[place.node].line != place.position.line + 1;
    walk->progress[place.node].line = place.position.line + 1;
    return is_new;
}

// A statement that begins with an inlined call has no first instruction of its own.
static void enter_callers(struct walk *walk, uint32_t node, uint32_t offset)
{
    if (node == 0)
        return;
    struct place site = walk->list->record->nodes[node].call_site;
    enter_callers(walk, site.node, offset);
    if (!enters_line(walk, site))
        return;
    span_list_read(walk->list, (struct reading){.place = site});
    span_list_add(walk->list,
                  (struct span){.offset = offset, .starts_statement = true, .shown = site});
}

static bool starts_statement(struct walk *walk, uint32_t offset)
{
    const struct code_mark *mark = walk->marks;
    if (walk->mark_count != 1 || mark->il_offset == NO_IL_OFFSET ||
        offset >= walk->list->evidence->throw_stubs_offset)
        return false;
    enter_callers(walk, mark->node, offset);
    return enters_line(walk, walk->place) &&
           !sequence_points_are_hidden(walk->list->evidence->nodes[mark->node].points,
                                       walk->progress[mark->node].passed);
}

// A call or jump within the code enters a finally block, or stays in the method.
static enum span_kind kind_of(const struct machine_instruction *instruction, uint32_t end,
                              struct bytes code, const struct token_fact *call)
{
    if (instruction->operation != MACHINE_CALL && (instruction->operation != MACHINE_JUMP || !call))
        return SPAN_PLAIN;
    int64_t target = end + instruction->immediate;
    if (instruction->kinds[0] == OPERAND_IMMEDIATE && target > 0 && target < (int64_t)code.size)
        return SPAN_PLAIN;
    return instruction->operation == MACHINE_CALL ? SPAN_CALL : SPAN_TAIL_JUMP;
}

// Of several calls for one IL instruction, all but the last prepare it, as an allocation does.
static void demote(struct span_list *list, uint32_t span_index)
{
    struct reading *reading = (struct reading *)list->spans.items[span_index].readings;
    *reading = (struct reading){reading->place, DISPATCH_HELPER};
}

// Decoding is most of the cost, and most ranges have no byte that could begin a call or a jump.
static bool may_leave(struct walk *walk, uint32_t offset, uint32_t end)
{
    enum {
        OPCODE_CALL = 0xe8, // the next is a jump
        OPCODE_GROUP_5 = 0xff,
        MODRM_CALL = 2 << 3,
        MODRM_JUMP = 4 << 3,
        MODRM_EXTENSION = 7 << 3,
    };
    static const struct byte_pair exits[] = {
        {BYTE_PAIR(OPCODE_CALL, 0), BYTE_PAIR(UINT8_MAX - 1, 0)},
        {BYTE_PAIR(OPCODE_GROUP_5, MODRM_CALL), BYTE_PAIR(UINT8_MAX, MODRM_EXTENSION)},
        {BYTE_PAIR(OPCODE_GROUP_5, MODRM_JUMP), BYTE_PAIR(UINT8_MAX, MODRM_EXTENSION)},
    };
    if (walk->next_exit <= offset)
        walk->next_exit =
            byte_pairs_find(walk->list->evidence->code, offset, exits, COUNT_OF(exits));
    return walk->next_exit + 1 < end;
}

// Covers the instructions from `offset` up to `end`.
static void add_range(struct walk *walk, uint32_t offset, uint32_t end)
{
    struct span_list *list = walk->list;
    const struct evidence *evidence = list->evidence;
    bool starts = starts_statement(walk, offset);
    if (!may_leave(walk, offset, end)) {
        add_span(walk, offset, SPAN_PLAIN, starts, NULL);
        return;
    }
    const struct code_mark *mark = walk->marks;
    const struct token_fact *call = NULL;
    if (walk->mark_count == 1 && offset < evidence->throw_stubs_offset)
        call = node_fact_at(&evidence->nodes[mark->node], mark->il_offset);
    bool needs_span = true;
    struct machine_instruction instruction;
    for (; offset < end && machine_decode(evidence->code, offset, &instruction);
         offset += instruction.size, starts = false) {
        enum span_kind kind =
            kind_of(&instruction, offset + instruction.size, evidence->code, call);
        if (needs_span || kind != SPAN_PLAIN)
            add_span(walk, offset, kind, starts, call);
        needs_span = kind != SPAN_PLAIN;
        if (kind == SPAN_PLAIN)
            continue;
        if (call && walk->last_call)
            demote(list, walk->last_call);
        walk->last_call = call ? list->spans.count - 1 : 0;
        uint32_t next = offset + instruction.size;
        if (next < end && !may_leave(walk, next, end)) {
            add_span(walk, next, SPAN_PLAIN, false, NULL);
            return;
        }
    }
}

// Most marks are in the statement of the one before, or in the next.
static void move_to(struct walk *walk, const struct code_mark *mark)
{
    if (mark->node != walk->place.node || mark->il_offset != walk->place.il_offset)
        walk->last_call = 0;
    struct sequence_points points = walk->list->evidence->nodes[mark->node].points;
    uint32_t passed = walk->progress[mark->node].passed;
    passed += passed < points.count && points.items[passed].il_offset <= mark->il_offset;
    if ((passed && points.items[passed - 1].il_offset > mark->il_offset) ||
        (passed < points.count && points.items[passed].il_offset <= mark->il_offset))
        passed = sequence_points_passed(points, mark->il_offset);
    walk->progress[mark->node].passed = passed;
    walk->place =
        (struct place){mark->node, mark->il_offset, sequence_points_position(points, passed)};
}

void spans_from_exact_marks(struct span_list *list)
{
    const struct evidence *evidence = list->evidence;
    struct walk walk = {
        list, .progress = ARENA_NEW(list->arena, struct progress, list->record->node_count)};
    ARRAY_RESERVE(list->arena, &list->spans, evidence->mark_count + evidence->mark_count / 2 + 1);
    span_list_add_prologue(list, 0, (struct place){0});
    demote(list, 0); // it may poll the collector, but calls no method

    const struct code_mark *end = evidence->marks + evidence->mark_count;
    for (const struct code_mark *next = evidence->marks; next < end;) {
        walk.marks = next;
        while (next < end && next->offset == walk.marks->offset)
            next++;
        walk.mark_count = (uint32_t)(next - walk.marks);
        move_to(&walk, walk.marks);
        add_range(&walk, walk.marks->offset,
                  next < end ? next->offset : (uint32_t)evidence->code.size);
    }
}
