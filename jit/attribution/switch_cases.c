#include "jit/attribution/switch_cases.h"

enum {
    DEFAULT_CASE = 63,    // and a switch with so many cases tells nothing
    LONGEST_SEARCH = 500, // vertices visited
};

static uint64_t bit_of(uint32_t index)
{
    return UINT64_C(1) << index;
}

// False if the search was cut short.
static bool mark_first_calls(struct matching *matching, uint32_t start, uint64_t cases)
{
    struct graph *flow = &matching->il.flow;
    graph_begin_search(flow);
    graph_offer(flow, start);
    uint32_t budget = LONGEST_SEARCH;
    for (uint32_t at; (at = graph_take(flow)) != NOWHERE;) {
        if (!budget--)
            return false;
        matching->cases_of_steps[at] |= cases;
        // The runtime's own methods may be called as helpers are.
        const struct step *step = matching_step(matching, at);
        if (!(step->traits & STEP_CALLS) || !matching_merge_key(step) ||
            step->fact->callee->flags & METHOD_NATIVE)
            graph_offer_neighbours(flow, at, FORWARD);
    }
    return true;
}

// Returns a bit for each number of cases that a switch of the IL has. Its default comes first.
static uint64_t mark_cases_of_il(struct matching *matching)
{
    uint64_t sizes = 0;
    matching->cases_of_steps = ARENA_NEW(matching->arena, uint64_t, matching->il.steps.count);
    for (uint32_t number = 0; number < matching->il.steps.count; number++) {
        const struct step *step = matching_step(matching, number);
        struct index_list ways = graph_neighbours(&matching->il.flow, number, FORWARD);
        if (!step->case_count || step->case_count >= DEFAULT_CASE)
            continue;
        if (ways.count != step->case_count + 1U)
            return 0;
        sizes |= bit_of(step->case_count);
        for (uint32_t index = 0; index < ways.count; index++) {
            if (!mark_first_calls(matching, ways.items[index],
                                  bit_of(index ? index - 1 : DEFAULT_CASE)))
                return 0;
        }
    }
    return sizes;
}

static const struct code_instruction *last_of(const struct code_graph *code, uint32_t block)
{
    return &code->instructions.items[code->blocks.items[block].end - 1];
}

// The number of cases in the table of `block`, by the `cmp` and `ja` that must come just before it.
static uint32_t table_size(const struct matching *matching, uint32_t block)
{
    const struct code_graph *code = &matching->code;
    if (!block || block >= code->blocks.count ||
        last_of(code, block)->machine.kinds[0] != OPERAND_REGISTER ||
        last_of(code, block)->machine.operation != MACHINE_JUMP)
        return 0;
    struct index_list sources = graph_neighbours(&code->flow, block, BACKWARD);
    const struct code_block *guard = &code->blocks.items[block - 1];
    const struct code_instruction *branch = last_of(code, block - 1);
    if (sources.count != 1 || sources.items[0] != block - 1 || guard->end - guard->first < 2 ||
        branch->machine.operation != MACHINE_BRANCH ||
        machine_condition(matching->evidence->code, branch->offset, &branch->machine) !=
            (IF_BELOW_OR_EQUAL | IF_NEGATED))
        return 0;
    const struct machine_instruction *limit = &branch[-1].machine;
    bool is_read = limit->operation == MACHINE_COMPARE && limit->kinds[1] == OPERAND_IMMEDIATE &&
                   (uint64_t)limit->immediate < DEFAULT_CASE - 1 &&
                   limit->immediate < graph_neighbours(&code->flow, block, FORWARD).count;
    return is_read ? (uint32_t)limit->immediate + 1 : 0;
}

// With a profile, the JIT tests for the likeliest case before all else. Returns that, if it is what
// the edge stands for.
static uint64_t peeled_case(const struct matching *matching, uint64_t sizes, uint32_t from,
                            uint32_t to)
{
    const struct code_graph *code = &matching->code;
    const struct code_instruction *branch = last_of(code, from);
    struct index_list ways = graph_neighbours(&code->flow, from, FORWARD);
    if (branch->machine.operation != MACHINE_BRANCH || ways.count != 2 ||
        branch == &code->instructions.items[code->blocks.items[from].first])
        return 0;
    uint32_t guard = ways.items[ways.items[0] == to];
    uint32_t size = table_size(matching, guard + 1);
    if (!(sizes & bit_of(size)) ||
        last_of(code, guard) - 1 != &code->instructions.items[code->blocks.items[guard].first])
        return 0;
    const struct machine_instruction *test = &branch[-1].machine;
    bool tests_zero = test->registers[0] == test->registers[1];
    uint64_t index = tests_zero ? 0 : (uint64_t)test->immediate;
    bool is_peeled =
        test->operation == MACHINE_COMPARE && test->kinds[0] == OPERAND_REGISTER &&
        test->registers[0] == last_of(code, guard)[-1].machine.registers[0] &&
        (tests_zero || test->kinds[1] == OPERAND_IMMEDIATE) && index < size &&
        machine_condition(matching->evidence->code, branch->offset, &branch->machine) ==
            (to == from + 1 ? IF_EQUAL | IF_NEGATED : IF_EQUAL);
    return is_peeled ? bit_of((uint32_t)index) : 0;
}

// The cases that lead straight from one block to another. None if that is no way out of a switch.
static uint64_t cases_of_edge(const struct matching *matching, uint64_t sizes, uint32_t from,
                              uint32_t to)
{
    if (to != from + 1 && sizes & bit_of(table_size(matching, from + 1)))
        return bit_of(DEFAULT_CASE);
    uint32_t size = table_size(matching, from);
    struct index_list targets = graph_neighbours(&matching->code.flow, from, FORWARD);
    uint64_t cases = peeled_case(matching, sizes, from, to);
    for (uint32_t index = 0; sizes & bit_of(size) && index < size; index++)
        cases |= targets.items[index] == to ? bit_of(index) : 0;
    return cases;
}

static bool has_call(const struct code_graph *code, uint32_t first_event, uint32_t end_event)
{
    while (first_event < end_event && code->events.items[first_event].kind != EVENT_CALL)
        first_event++;
    return first_event < end_event;
}

static uint64_t cases_before(struct matching *matching, uint64_t sizes, uint32_t block)
{
    struct code_graph *code = &matching->code;
    graph_begin_search(&code->flow);
    graph_offer(&code->flow, block);
    uint64_t cases = 0;
    uint32_t budget = LONGEST_SEARCH;
    for (uint32_t at; (at = graph_take(&code->flow)) != NOWHERE;) {
        struct index_list sources = graph_neighbours(&code->flow, at, BACKWARD);
        if (!at || !sources.count || !budget--)
            return 0;
        for (uint32_t index = 0; index < sources.count; index++) {
            const struct code_block *source = &code->blocks.items[sources.items[index]];
            uint64_t of_edge = cases_of_edge(matching, sizes, sources.items[index], at);
            if (!of_edge && has_call(code, source->first_event, source->end_event))
                return 0;
            if (!of_edge)
                graph_offer(&code->flow, sources.items[index]);
            cases |= of_edge;
        }
    }
    return cases;
}

void switch_cases_find(struct matching *matching)
{
    struct code_graph *code = &matching->code;
    uint32_t block = 0;
    while (block < code->blocks.count && !table_size(matching, block))
        block++;
    uint64_t sizes = block < code->blocks.count ? mark_cases_of_il(matching) : 0;
    for (uint32_t number = 0; sizes && number < code->events.count; number++) {
        struct event *event = &code->events.items[number];
        if (event->kind == EVENT_CALL &&
            !has_call(code, code->blocks.items[event->block].first_event, number))
            event->cases = cases_before(matching, sizes, event->block);
    }
}
