// A value is named by the instruction that makes it, so a block's state stays the same from one
// round to the next unless something became unknown, and the rounds soon end.
#include "jit/attribution/code_values.h"

#include "jit/attribution/il_graph.h"

enum {
    SLOT_COUNT = 16, // of the frame, the latest used
    FIRST_INSTRUCTION_VALUE = 1 + ARGUMENT_REGISTER_COUNT,
    NULL_PAGE_END = 0x10000,
    CALLER_SAVED = 1 << RAX | 1 << RCX | 1 << RDX | 1 << RSI | 1 << RDI | 1 << R8 | 1 << R9 |
                   1 << R10 | 1 << R11,
};

struct state {
    uint32_t registers[REGISTER_COUNT];
    struct slot {
        int32_t displacement;
        uint32_t value;
    } slots[SLOT_COUNT];
    uint16_t accessed; // the registers whose pointer cannot be null, having been used
    bool is_reached;
    bool is_queued;
};

struct evaluation {
    struct code_graph *graph;
    struct state state;
    const struct machine_instruction *machine;
    uint32_t own_value;
    uint64_t next_address;
};

static uint32_t define(const struct evaluation *evaluation, struct origin value)
{
    evaluation->graph->values.items[evaluation->own_value] = value;
    return evaluation->own_value;
}

static uint32_t in_register(const struct evaluation *evaluation, uint8_t number)
{
    return number < REGISTER_COUNT ? evaluation->state.registers[number] : 0;
}

static struct slot *frame_slot(struct evaluation *evaluation)
{
    const struct machine_instruction *machine = evaluation->machine;
    if (!code_addresses_frame(evaluation->graph, machine) || machine->index != NO_REGISTER)
        return NULL;
    uint32_t word = (uint32_t)machine->displacement / sizeof(uint32_t);
    return &evaluation->state.slots[(word ^ word / SLOT_COUNT) % SLOT_COUNT];
}

static bool is_never_null(const struct evaluation *evaluation, uint32_t pointer)
{
    const struct origin *value = &evaluation->graph->values.items[pointer];
    return value->kind == ORIGIN_FRAME ||
           (value->kind == ORIGIN_CONSTANT && (uint64_t)value->number >= NULL_PAGE_END);
}

static struct origin in_memory(struct evaluation *evaluation)
{
    const struct machine_instruction *machine = evaluation->machine;
    int64_t offset = machine->displacement;
    uint32_t base =
        origin_base(&evaluation->graph->values, in_register(evaluation, machine->base), &offset);
    const struct origin *origin = &evaluation->graph->values.items[base];
    if (machine->base == RIP)
        return (struct origin){ORIGIN_STATIC, 0, (int64_t)evaluation->next_address + offset};
    if (origin->kind == ORIGIN_CONSTANT && machine->index == NO_REGISTER)
        return (struct origin){ORIGIN_STATIC, 0,
                               (int64_t)((uint64_t)origin->number + (uint64_t)offset)};
    if (machine->base >= REGISTER_COUNT || code_addresses_frame(evaluation->graph, machine) ||
        is_never_null(evaluation, base))
        return (struct origin){0};
    if (machine->index != NO_REGISTER)
        return (struct origin){ORIGIN_ELEMENT, base, 0};
    return (struct origin){ORIGIN_LOAD, base, offset};
}

static uint32_t read_operand(struct evaluation *evaluation, int position)
{
    const struct machine_instruction *machine = evaluation->machine;
    if (machine->kinds[position] == OPERAND_REGISTER)
        return in_register(evaluation, machine->registers[position]);
    if (machine->kinds[position] == OPERAND_IMMEDIATE)
        return define(evaluation, (struct origin){ORIGIN_CONSTANT, 0, machine->immediate});
    if (machine->kinds[position] != OPERAND_MEMORY)
        return 0;
    const struct slot *slot = frame_slot(evaluation);
    if (slot && slot->displacement == machine->displacement && slot->value)
        return slot->value;
    return define(evaluation, in_memory(evaluation));
}

static void note_access(struct evaluation *evaluation, struct event *event)
{
    const struct machine_instruction *machine = evaluation->machine;
    struct state *state = &evaluation->state;
    uint32_t pointer = in_register(evaluation, machine->base);
    int64_t offset = machine->displacement;
    event->base = origin_base(&evaluation->graph->values, pointer, &offset);
    event->offset = machine->index == NO_REGISTER ? (int32_t)offset : ANY_OFFSET;
    bool is_absolute = machine->base == NO_REGISTER;
    bool is_safe = is_absolute ? (uint32_t)machine->displacement >= NULL_PAGE_END
                               : is_never_null(evaluation, event->base);
    if (event->kind != EVENT_DIVIDE)
        event->kind = is_safe ? EVENT_NONE : EVENT_ACCESS;
    event->can_fault = !is_safe && (is_absolute || !(state->accessed & 1U << machine->base));
    if (is_absolute)
        return;
    state->accessed |= 1U << machine->base;
    for (unsigned number = 0; pointer && event->can_fault && number < REGISTER_COUNT; number++)
        state->accessed |= (state->registers[number] == pointer) << number;
}

static void note_call(struct evaluation *evaluation, struct event *event)
{
    const origin_table *values = &evaluation->graph->values;
    for (unsigned index = 0; index < ARGUMENT_REGISTER_COUNT; index++)
        event->arguments[index] = evaluation->state.registers[argument_register(index)];
    event->can_fault = !(evaluation->state.accessed & 1U << RDI);
    struct origin target = evaluation->machine->kinds[0] == OPERAND_MEMORY
                               ? in_memory(evaluation)
                               : values->items[read_operand(evaluation, 0)];
    event->offset = target.kind == ORIGIN_LOAD ? (int32_t)target.number : ANY_OFFSET;
    if (evaluation->machine->kinds[0] == OPERAND_MEMORY)
        event->offset = evaluation->machine->displacement;
}

static uint32_t add_constant(struct evaluation *evaluation, uint8_t number, int64_t addend)
{
    uint32_t value = in_register(evaluation, number);
    return addend ? define(evaluation, origin_add(&evaluation->graph->values, value, addend))
                  : value;
}

// The value that the instruction leaves in its first operand.
static uint32_t result_of(struct evaluation *evaluation)
{
    const struct machine_instruction *machine = evaluation->machine;
    uint8_t first = machine->registers[0];
    switch (machine->operation) {
    case MACHINE_MOVE:
        return read_operand(evaluation, 1);
    case MACHINE_LOAD_ADDRESS:
        if (machine->base == RIP || code_addresses_frame(evaluation->graph, machine))
            return define(evaluation, (struct origin){.kind = ORIGIN_FRAME});
        if (machine->index == NO_REGISTER)
            return add_constant(evaluation, machine->base, machine->displacement);
        break;
    case MACHINE_ADD:
    case MACHINE_SUBTRACT:
        if (machine->kinds[1] == OPERAND_IMMEDIATE)
            return add_constant(evaluation, first,
                                machine->operation == MACHINE_ADD ? machine->immediate
                                                                  : -machine->immediate);
        break;
    case MACHINE_INCREMENT:
    case MACHINE_DECREMENT:
        return add_constant(evaluation, first, machine->operation == MACHINE_INCREMENT ? 1 : -1);
    case MACHINE_XOR:
        if (first == machine->registers[1])
            return define(evaluation, (struct origin){.kind = ORIGIN_CONSTANT});
        break;
    case MACHINE_POP:
        return 0;
    default:
        break;
    }
    return define(evaluation, (struct origin){.kind = ORIGIN_COMPUTED});
}

static void forget_registers(struct state *state, unsigned registers)
{
    state->accessed &= ~registers;
    for (; registers; registers &= registers - 1)
        state->registers[__builtin_ctz(registers)] = 0;
}

static void write_result(struct evaluation *evaluation)
{
    const struct machine_instruction *machine = evaluation->machine;
    struct state *state = &evaluation->state;
    uint8_t first = machine->registers[0];
    if (first < REGISTER_COUNT && machine->written & 1U << first) {
        uint8_t source = machine->operation == MACHINE_MOVE           ? machine->registers[1]
                         : machine->operation == MACHINE_LOAD_ADDRESS ? machine->base
                         : machine->operation == MACHINE_ADD          ? first
                                                                      : NO_REGISTER;
        bool is_accessed = source < REGISTER_COUNT && state->accessed & 1U << source;
        uint32_t result = result_of(evaluation);
        forget_registers(state, machine->written);
        state->registers[first] = result;
        state->accessed |= is_accessed << first;
        return;
    }
    struct slot *slot = machine->kinds[0] == OPERAND_MEMORY ? frame_slot(evaluation) : NULL;
    if (slot)
        *slot = (struct slot){machine->displacement,
                              machine->operation == MACHINE_MOVE ? read_operand(evaluation, 1) : 0};
    forget_registers(state, machine->written);
}

static void evaluate(struct evaluation *evaluation, struct code_block *block, struct event *event)
{
    const struct machine_instruction *machine = evaluation->machine;
    if (event && machine->operation >= MACHINE_CALL) {
        note_call(evaluation, event);
        forget_registers(&evaluation->state, CALLER_SAVED);
        uint32_t token = event->target.method ? event->target.method->token : 0;
        evaluation->state.registers[RAX] =
            define(evaluation, (struct origin){ORIGIN_RESULT, 0, token});
        return;
    }
    if (event && machine->memory_size && machine->base != RIP &&
        !code_addresses_frame(evaluation->graph, machine))
        note_access(evaluation, event);
    if (machine->operation == MACHINE_COMPARE) {
        for (int position = 0; position < 2; position++)
            block->compared[position] = machine->kinds[position] == OPERAND_IMMEDIATE
                                            ? 0
                                            : read_operand(evaluation, position);
    } else if (machine->operation == MACHINE_DIVIDE) {
        event->arguments[0] = read_operand(evaluation, 0);
        forget_registers(&evaluation->state, machine->written);
    } else {
        write_result(evaluation);
    }
}

// Returns whether `into` changed.
static bool merge(struct state *into, const struct state *from)
{
    bool was_queued = into->is_queued;
    if (!into->is_reached) {
        *into = *from;
        into->is_queued = was_queued;
        return true;
    }
    bool changed = into->accessed & ~from->accessed;
    into->accessed &= from->accessed;
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        if (into->registers[number] && into->registers[number] != from->registers[number]) {
            into->registers[number] = 0;
            changed = true;
        }
    }
    for (unsigned index = 0; index < SLOT_COUNT; index++) {
        struct slot *slot = &into->slots[index];
        if (slot->value && (slot->value != from->slots[index].value ||
                            slot->displacement != from->slots[index].displacement)) {
            slot->value = 0;
            changed = true;
        }
    }
    return changed;
}

// Returns the earliest block that must be evaluated again.
static uint32_t evaluate_block(struct code_graph *graph, struct state *states, uint32_t number)
{
    struct code_block *block = &graph->blocks.items[number];
    struct evaluation evaluation = {.graph = graph, .state = states[number]};
    states[number].is_queued = false;
    for (uint32_t index = block->first; index < block->end; index++) {
        const struct code_instruction *instruction = &graph->instructions.items[index];
        evaluation.machine = &instruction->machine;
        evaluation.next_address = graph->start + instruction->offset + instruction->machine.size;
        evaluation.own_value = FIRST_INSTRUCTION_VALUE + index;
        evaluate(&evaluation, block,
                 instruction->event == NOWHERE ? NULL : &graph->events.items[instruction->event]);
    }
    uint32_t earliest = NOWHERE;
    struct index_list successors = graph_neighbours(&graph->flow, number, FORWARD);
    for (uint32_t index = 0; index < successors.count; index++) {
        uint32_t successor = successors.items[index];
        if (merge(&states[successor], &evaluation.state)) {
            states[successor].is_queued = true;
            if (successor <= number && successor < earliest)
                earliest = successor;
        }
    }
    return earliest;
}

void code_values_trace(struct arena *arena, struct code_graph *graph, uint32_t argument_count)
{
    graph->values.count = FIRST_INSTRUCTION_VALUE + graph->instructions.count;
    graph->values.items = ARENA_NEW(arena, struct origin, graph->values.count);
    struct state *states = ARENA_NEW(arena, struct state, graph->blocks.count + 1);
    for (uint32_t index = 0; index < argument_count && index < ARGUMENT_REGISTER_COUNT; index++) {
        graph->values.items[1 + index] = (struct origin){ORIGIN_ARGUMENT, 0, index};
        states[0].registers[argument_register(index)] = 1 + index;
    }
    for (uint32_t number = 0; number < graph->blocks.count; number++)
        states[number].is_reached = states[number].is_queued =
            number == 0 || !graph_neighbours(&graph->flow, number, BACKWARD).count;

    for (uint32_t start = 0; start != NOWHERE;) {
        uint32_t number = start;
        for (start = NOWHERE; number < graph->blocks.count; number++) {
            uint32_t earliest =
                states[number].is_queued ? evaluate_block(graph, states, number) : NOWHERE;
            if (earliest < start)
                start = earliest;
        }
    }
}
