#include "jit/attribution/code_graph.h"

#include "jit/attribution/il_graph.h"

enum {
    SWITCH_SEQUENCE_LENGTH = 8, // instructions from the table's address to the jump, at most
};

struct builder {
    struct arena *arena;
    const struct evidence *evidence;
    const struct record *record;
    struct code_graph *graph;
    uint32_t *instruction_at; // for each offset, plus one
    uint32_t *block_of;       // for each instruction; at first, whether a block starts there
    ARRAY(struct edge) jumps; // between instructions
    uint64_t constants[REGISTER_COUNT];
    uint16_t is_constant;
};

bool code_addresses_frame(const struct code_graph *graph,
                          const struct machine_instruction *instruction)
{
    return instruction->base == RSP || (instruction->base == RBP && graph->has_frame_pointer);
}

static uint64_t end_of(const struct code_instruction *instruction)
{
    return (uint64_t)instruction->offset + instruction->machine.size;
}

static void decode_all(struct builder *builder)
{
    struct code_graph *graph = builder->graph;
    struct bytes code = builder->evidence->code;
    // Only first guesses.
    ARRAY_RESERVE(builder->arena, &graph->instructions, (uint32_t)code.size / 3 + 2);
    ARRAY_RESERVE(builder->arena, &graph->events, (uint32_t)code.size / 14 + 2);
    builder->instruction_at = ARENA_NEW(builder->arena, uint32_t, code.size);
    struct machine_instruction machine;
    for (uint32_t offset = 0; machine_decode(code, offset, &machine); offset += machine.size) {
        *ARRAY_PUSH(builder->arena, &graph->instructions) =
            (struct code_instruction){machine, offset, NOWHERE};
        builder->instruction_at[offset] = graph->instructions.count;
        graph->has_frame_pointer |=
            machine.registers[0] == RBP &&
            (machine.operation == MACHINE_LOAD_ADDRESS
                 ? machine.base == RSP
                 : machine.operation == MACHINE_MOVE && machine.registers[1] == RSP);
    }
    builder->block_of = ARENA_NEW(builder->arena, uint32_t, graph->instructions.count + 1);
}

static uint32_t find_instruction(const struct builder *builder, uint64_t offset)
{
    return offset < builder->evidence->code.size ? builder->instruction_at[offset] - 1 : NOWHERE;
}

static void add_jump(struct builder *builder, uint32_t from, uint32_t to)
{
    builder->block_of[to] = true;
    *ARRAY_PUSH(builder->arena, &builder->jumps) = (struct edge){{to, from}};
}

static uint64_t relative_operand(const struct code_instruction *instruction)
{
    return end_of(instruction) + (uint64_t)(int64_t)instruction->machine.displacement;
}

// A table ends where the next constant that the code refers to begins.
static uint64_t end_of_table(const struct code_graph *graph, uint64_t table)
{
    uint64_t end = UINT64_MAX;
    for (uint32_t index = 0; index < graph->instructions.count; index++) {
        const struct code_instruction *instruction = &graph->instructions.items[index];
        uint64_t operand = relative_operand(instruction);
        if (instruction->machine.base == RIP && operand > table && operand < end)
            end = operand;
    }
    return end;
}

// A switch takes the addresses of its table and of a label, and adds an entry to the label. The
// table follows the code, and the runtime's own data follows that, so one entry too many can be
// read.
static bool follow_switch(struct builder *builder, uint32_t jump)
{
    const struct code_instruction *instructions = builder->graph->instructions.items;
    if (!jump || instructions[jump].machine.kinds[0] != OPERAND_REGISTER ||
        instructions[jump - 1].machine.operation != MACHINE_ADD ||
        instructions[jump - 1].machine.kinds[1] != OPERAND_REGISTER)
        return false;
    uint64_t addresses[2] = {0}; // the label, then the table
    unsigned found = 0;
    for (uint32_t index = jump;
         index-- > 0 && jump - index <= SWITCH_SEQUENCE_LENGTH && found < 2;) {
        const struct machine_instruction *machine = &instructions[index].machine;
        if (machine->operation == MACHINE_LOAD_ADDRESS && machine->base == RIP)
            addresses[found++] = relative_operand(&instructions[index]);
    }
    if (found < 2 || find_instruction(builder, addresses[0]) == NOWHERE ||
        addresses[1] < builder->evidence->code.size)
        return false;
    uint64_t end = end_of_table(builder->graph, addresses[1]);
    for (uint64_t at = addresses[1]; at + sizeof(uint32_t) <= end; at += sizeof(uint32_t)) {
        uint32_t entry;
        memcpy(&entry, builder->evidence->code.data + at, sizeof(entry));
        uint32_t target = find_instruction(builder, addresses[0] + entry);
        if (!entry || target == NOWHERE)
            break;
        add_jump(builder, jump, target);
    }
    return true;
}

static struct event *add_event(struct builder *builder, uint32_t instruction, enum event_kind kind)
{
    struct code_graph *graph = builder->graph;
    graph->instructions.items[instruction].event = graph->events.count;
    struct event *event = ARRAY_PUSH(builder->arena, &graph->events);
    event->kind = kind;
    event->instruction = instruction;
    return event;
}

static bool constant_in(const struct builder *builder, uint8_t number, uint64_t *value)
{
    if (number >= REGISTER_COUNT || !(builder->is_constant & 1U << number))
        return false;
    *value = builder->constants[number];
    return true;
}

// The address that a call goes to or through, where the code spells it out.
static bool find_address(const struct builder *builder, const struct code_instruction *instruction,
                         uint64_t *address)
{
    const struct machine_instruction *machine = &instruction->machine;
    uint64_t start = builder->record->code_start;
    if (machine->kinds[0] == OPERAND_IMMEDIATE)
        *address = start + end_of(instruction) + (uint64_t)machine->immediate;
    else if (machine->base == RIP)
        *address = start + relative_operand(instruction);
    else if (machine->kinds[0] == OPERAND_REGISTER)
        return constant_in(builder, machine->registers[0], address);
    else if (machine->base == NO_REGISTER)
        *address = (uint64_t)(int64_t)machine->displacement;
    else
        return machine->displacement == 0 && constant_in(builder, machine->base, address);
    return true;
}

static struct event *add_call(struct builder *builder, uint32_t index)
{
    const struct code_instruction *instruction = &builder->graph->instructions.items[index];
    const struct evidence *evidence = builder->evidence;
    struct event *event = add_event(builder, index, EVENT_CALL);
    uint64_t address;
    bool has_address = find_address(builder, instruction, &address);
    bool is_code = instruction->machine.kinds[0] == OPERAND_IMMEDIATE;
    uint64_t offset = has_address ? address - builder->record->code_start : UINT64_MAX;
    constant_in(builder, R11, &event->dispatch_cell);
    if (!has_address || (!is_code && address == event->dispatch_cell)) {
        event->is_indirect = true;
    } else if (is_code && offset == 0) {
        event->target.method = builder->record->nodes[0].method;
    } else if (is_code && offset < evidence->code.size) {
        event->kind = EVENT_FUNCLET;
    } else if (evidence->target_at) {
        event->target = evidence->target_at(evidence->context, address, is_code);
        if (!event->target.method && event->target.helper != HELPER_TAIL_DISPATCHER)
            event->kind = event->target.helper < HELPER_THROW    ? EVENT_HELPER
                          : event->target.helper == HELPER_THROW ? EVENT_THROW
                                                                 : EVENT_FAILED_CHECK;
    }
    return event;
}

// Calls and jumps take their far addresses from registers that were set just before.
static void track_constants(struct builder *builder, const struct code_instruction *instruction)
{
    const struct machine_instruction *machine = &instruction->machine;
    uint64_t value = (uint64_t)machine->immediate;
    bool sets_constant = false;
    if (machine->operation == MACHINE_LOAD_ADDRESS && machine->base == RIP) {
        value = builder->record->code_start + relative_operand(instruction);
        sets_constant = true;
    } else if (machine->operation == MACHINE_MOVE) {
        sets_constant = machine->kinds[1] == OPERAND_IMMEDIATE ||
                        constant_in(builder, machine->registers[1], &value);
    }
    builder->is_constant &=
        machine->operation >= MACHINE_CALL && machine->operation != MACHINE_BRANCH
            ? 0
            : ~machine->written;
    if (sets_constant && machine->registers[0] < REGISTER_COUNT) {
        builder->constants[machine->registers[0]] = value;
        builder->is_constant |= 1U << machine->registers[0];
    }
}

// Returns whether control goes on to the next instruction.
static bool classify(struct builder *builder, uint32_t index)
{
    const struct code_instruction *instruction = &builder->graph->instructions.items[index];
    const struct machine_instruction *machine = &instruction->machine;
    uint32_t target = NOWHERE;
    switch (machine->operation) {
    case MACHINE_CALL: {
        enum event_kind kind = add_call(builder, index)->kind;
        return kind != EVENT_THROW && kind != EVENT_FAILED_CHECK;
    }
    case MACHINE_JUMP:
    case MACHINE_BRANCH:
        builder->block_of[index + 1] = true;
        if (machine->kinds[0] == OPERAND_IMMEDIATE)
            target = find_instruction(builder, end_of(instruction) + (uint64_t)machine->immediate);
        if (target != NOWHERE)
            add_jump(builder, index, target);
        else if (!follow_switch(builder, index))
            add_call(builder, index)->is_tail_jump = true;
        return machine->operation == MACHINE_BRANCH;
    case MACHINE_RETURN:
    case MACHINE_TRAP:
        return false;
    case MACHINE_DIVIDE:
        add_event(builder, index, EVENT_DIVIDE);
        return true;
    case MACHINE_LOAD_ADDRESS:
    case MACHINE_NOTHING:
        return true;
    default:
        if (machine->memory_size && machine->base != RIP &&
            !code_addresses_frame(builder->graph, machine))
            add_event(builder, index, EVENT_ACCESS);
        return true;
    }
}

static bool leaves_code(const struct code_graph *graph, const struct code_instruction *instruction)
{
    return instruction->machine.operation == MACHINE_RETURN ||
           (instruction->event != NOWHERE && graph->events.items[instruction->event].is_tail_jump);
}

static void make_blocks(struct builder *builder, const bool *goes_on)
{
    struct code_graph *graph = builder->graph;
    struct code_block *block = NULL;
    uint32_t event_count = 0;
    for (uint32_t index = 0; index < graph->instructions.count; index++) {
        if (!block || builder->block_of[index] || !goes_on[index - 1]) {
            if (block && goes_on[index - 1])
                graph_add_edge(builder->arena, &graph->flow, graph->blocks.count - 1,
                               graph->blocks.count);
            block = ARRAY_PUSH(builder->arena, &graph->blocks);
            block->first = index;
            block->first_event = event_count;
        }
        const struct code_instruction *instruction = &graph->instructions.items[index];
        builder->block_of[index] = graph->blocks.count - 1;
        if (instruction->event != NOWHERE)
            graph->events.items[event_count++].block = graph->blocks.count - 1;
        block->end = index + 1;
        block->end_event = event_count;
        block->returns = leaves_code(graph, instruction);
        block->is_in_funclet = builder->record->region_count > 1 &&
                               instruction->offset >= builder->record->regions[1].offset;
    }
    for (uint32_t index = 0; index < builder->jumps.count; index++) {
        const uint32_t *ends = builder->jumps.items[index].ends;
        graph_add_edge(builder->arena, &graph->flow, builder->block_of[ends[BACKWARD]],
                       builder->block_of[ends[FORWARD]]);
    }
    graph_finish(builder->arena, &graph->flow, graph->blocks.count);
}

void code_graph_build(struct arena *arena, const struct evidence *evidence,
                      const struct record *record, struct code_graph *graph)
{
    struct builder builder = {
        .arena = arena, .evidence = evidence, .record = record, .graph = graph};
    graph->start = record->code_start;
    decode_all(&builder);
    bool *goes_on = ARENA_NEW(arena, bool, graph->instructions.count);
    // Padding after a jump is never run, and must not count as a way into the next block.
    bool is_live = true;
    for (uint32_t index = 0; index < graph->instructions.count; index++) {
        const struct code_instruction *instruction = &graph->instructions.items[index];
        if (builder.block_of[index] && index && goes_on[index - 1] &&
            graph->instructions.items[index - 1].machine.operation != MACHINE_BRANCH)
            builder.is_constant = 0;
        is_live |= builder.block_of[index] || instruction->machine.operation != MACHINE_NOTHING;
        goes_on[index] = classify(&builder, index) && is_live;
        is_live = goes_on[index];
        track_constants(&builder, instruction);
    }
    for (uint32_t region = 1; region < record->region_count; region++) {
        uint32_t first = find_instruction(&builder, record->regions[region].offset);
        if (first != NOWHERE && first)
            goes_on[first - 1] = false;
    }
    make_blocks(&builder, goes_on);
}
