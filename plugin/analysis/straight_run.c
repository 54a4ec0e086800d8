#include "plugin/analysis/straight_run.h"

enum {
    LONGEST_CHAIN = 64, // instructions from a first load to the end of the run
};

void straight_run_end_at(struct straight_run *run, const struct listed_instruction *end)
{
    const struct listed_instruction *first = end;
    while (first->is_fallen_into && !first->first_jumper && !first->has_unknown_way_in &&
           first[-1].machine.operation != MACHINE_CALL)
        first--;
    run->instructions = first;
    run->count = (uint32_t)(end - first);
}

// How many of the first `count` instructions it takes to give a register its value.
static uint32_t last_write(const struct straight_run *run, uint32_t count, uint8_t number)
{
    while (count && !(run->instructions[count - 1].machine.written >> number & 1))
        count--;
    return count;
}

static bool is_whole_move(const struct machine_instruction *instruction)
{
    return instruction->operation == MACHINE_MOVE && !instruction->extends;
}

static bool has_final_value(const struct straight_run *run, uint32_t count, uint8_t number)
{
    return number < REGISTER_COUNT && run->known >> number & 1 &&
           last_write(run, run->count, number) <= count;
}

static bool is_used_as_pointer(const struct straight_run *run, uint32_t count, uint8_t number)
{
    for (; count < run->count && number < REGISTER_COUNT; count++) {
        const struct machine_instruction *use = &run->instructions[count].machine;
        if (use->base == number && use->operation != MACHINE_LOAD_ADDRESS)
            return true;
        if (use->written >> number & 1)
            break;
    }
    return false;
}

// Whether one of the instructions after the first `count` may change what `load` read. A pointer is
// only ever stored whole, and one with a write barrier would have ended the run.
static bool may_overwrite(const struct straight_run *run, uint32_t count,
                          const struct machine_instruction *load)
{
    bool is_pointer =
        load->memory_size == sizeof(uint64_t) && is_used_as_pointer(run, count, load->registers[0]);
    for (; count < run->count; count++) {
        const struct machine_instruction *store = &run->instructions[count].machine;
        if (store->kinds[0] == OPERAND_MEMORY && store->operation != MACHINE_COMPARE &&
            (store->memory_size >= sizeof(uint64_t) || !is_pointer))
            return true;
    }
    return false;
}

static bool move_again(const struct straight_run *run, uint32_t count, uint64_t *pointer);

// What the last of `count` instructions would read now, through a register.
static bool read_again(const struct straight_run *run, uint32_t count, uint64_t *value)
{
    const struct machine_instruction *load = &run->instructions[count - 1].machine;
    if (load->base >= REGISTER_COUNT || load->index != NO_REGISTER ||
        load->memory_size > sizeof(*value) || run->count - count > LONGEST_CHAIN ||
        may_overwrite(run, count, load))
        return false;
    uint64_t base = run->registers[load->base];
    *value = 0;
    return (has_final_value(run, count - 1, load->base) ||
            move_again(run, last_write(run, count - 1, load->base), &base)) &&
           run->memory.read(run->memory.context, base + (uint64_t)(int64_t)load->displacement,
                            value, load->memory_size);
}

// What the last of `count` instructions would put in its register now.
static bool move_again(const struct straight_run *run, uint32_t count, uint64_t *pointer)
{
    const struct machine_instruction *move = count ? &run->instructions[count - 1].machine : NULL;
    if (!move || !is_whole_move(move) || move->width != sizeof(*pointer) ||
        run->count - count > LONGEST_CHAIN)
        return false;
    if (move->kinds[1] == OPERAND_MEMORY)
        return read_again(run, count, pointer);
    uint8_t source = move->registers[1];
    *pointer = source < REGISTER_COUNT ? run->registers[source] : (uint64_t)move->immediate;
    return move->kinds[1] == OPERAND_IMMEDIATE || has_final_value(run, count - 1, source) ||
           (source < REGISTER_COUNT &&
            move_again(run, last_write(run, count - 1, source), pointer));
}

struct known_bits straight_run_read_state(void *context,
                                          const struct machine_instruction *instruction,
                                          uint8_t number)
{
    const struct run_state *state = context;
    if (number < REGISTER_COUNT)
        return state->registers[number];
    uint64_t value;
    bool is_read = state->run->is_memory_untouched &&
                   instruction->memory_size == sizeof(uint32_t) &&
                   read_again(state->run, state->position + 1, &value);
    return is_read ? known_bits_whole(value) : (struct known_bits){0};
}

bool straight_run_follow(const struct straight_run *run, struct run_state *state)
{
    *state = (struct run_state){run};
    struct known_bits *bits = state->registers;
    uint32_t settled_after[REGISTER_COUNT];
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        settled_after[number] =
            run->known >> number & 1 ? last_write(run, run->count, (uint8_t)number) : UINT32_MAX;
    for (uint32_t index = 0;; index++) {
        for (unsigned number = 0; number < REGISTER_COUNT; number++) {
            if (settled_after[number] != index)
                continue;
            if ((bits[number].value ^ (uint32_t)run->registers[number]) & bits[number].mask)
                return false;
            bits[number] = known_bits_whole(run->registers[number]);
        }
        if (index == run->count)
            return true;
        state->position = index;
        const struct machine_instruction *instruction = &run->instructions[index].machine;
        for (unsigned written = instruction->written; written; written &= written - 1) {
            uint8_t number = (uint8_t)__builtin_ctz(written);
            bits[number] = known_bits_result(instruction, number, straight_run_read_state, state);
        }
    }
}

const struct listed_instruction *straight_run_load(const struct straight_run *run, uint8_t number)
{
    uint32_t count = number < REGISTER_COUNT ? last_write(run, run->count, number) : 0;
    const struct listed_instruction *load = count ? &run->instructions[count - 1] : NULL;
    return load && is_whole_move(&load->machine) && load->machine.memory_size ? load : NULL;
}

bool straight_run_keeps_base(const struct straight_run *run,
                             const struct listed_instruction *instruction)
{
    return has_final_value(run, (uint32_t)(instruction - run->instructions),
                           instruction->machine.base);
}

bool straight_run_reload(const struct straight_run *run, uint8_t number, uint64_t *pointer)
{
    return straight_run_load(run, number) &&
           move_again(run, last_write(run, run->count, number), pointer);
}
