#include "plugin/analysis/straight_run.h"

enum {
    LONGEST_CHAIN = 64, // instructions from a first load to the end of the run
};

struct straight_run straight_run_before(const struct listed_instruction *end,
                                        const uint64_t *registers, uint16_t known)
{
    const struct listed_instruction *first = end;
    while (first->is_fallen_into && !first->first_jumper && !first->has_unknown_way_in &&
           first[-1].machine.operation != MACHINE_CALL)
        first--;
    return (struct straight_run){first, (uint32_t)(end - first), registers, known};
}

struct known_bits
straight_run_read_state(void *state, const struct machine_instruction *instruction, uint8_t number)
{
    (void)instruction;
    return number < REGISTER_COUNT ? ((const struct known_bits *)state)[number]
                                   : (struct known_bits){0};
}

// How many of the first `count` instructions it takes to give a register its value.
static uint32_t last_write(const struct straight_run *run, uint32_t count, uint8_t number)
{
    while (count && !(run->instructions[count - 1].machine.written >> number & 1))
        count--;
    return count;
}

bool straight_run_follow(const struct straight_run *run, struct known_bits state[REGISTER_COUNT])
{
    uint32_t settled_after[REGISTER_COUNT];
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        settled_after[number] =
            run->known >> number & 1 ? last_write(run, run->count, (uint8_t)number) : UINT32_MAX;
        state[number] = (struct known_bits){0};
    }
    for (uint32_t index = 0;; index++) {
        for (unsigned number = 0; number < REGISTER_COUNT; number++) {
            if (settled_after[number] != index)
                continue;
            if ((state[number].value ^ (uint32_t)run->registers[number]) & state[number].mask)
                return false;
            state[number] = known_bits_whole(run->registers[number]);
        }
        if (index == run->count)
            return true;
        const struct machine_instruction *instruction = &run->instructions[index].machine;
        for (unsigned written = instruction->written; written; written &= written - 1) {
            uint8_t number = (uint8_t)__builtin_ctz(written);
            state[number] = known_bits_result(instruction, number, straight_run_read_state, state);
        }
    }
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

// After the first `count` instructions. A pointer with a write barrier would have ended the run.
static bool may_store_reference(const struct straight_run *run, uint32_t count)
{
    for (; count < run->count; count++) {
        const struct machine_instruction *instruction = &run->instructions[count].machine;
        if (instruction->kinds[0] == OPERAND_MEMORY && instruction->operation != MACHINE_COMPARE &&
            instruction->memory_size >= sizeof(uint64_t))
            return true;
    }
    return false;
}

// What the last of `count` instructions would put in its register now.
static bool move_again(const struct straight_run *run, uint32_t count, struct target_memory memory,
                       uint64_t *pointer)
{
    const struct machine_instruction *move = count ? &run->instructions[count - 1].machine : NULL;
    if (!move || !is_whole_move(move) || move->width != sizeof(*pointer) ||
        move->index != NO_REGISTER || run->count - count > LONGEST_CHAIN)
        return false;
    *pointer = (uint64_t)move->immediate;
    if (move->kinds[1] != OPERAND_MEMORY || move->base >= REGISTER_COUNT)
        return move->kinds[1] == OPERAND_IMMEDIATE;
    *pointer = run->registers[move->base];
    return !may_store_reference(run, count) &&
           (has_final_value(run, count - 1, move->base) ||
            move_again(run, last_write(run, count - 1, move->base), memory, pointer)) &&
           memory.read(memory.context, *pointer + (uint64_t)(int64_t)move->displacement, pointer,
                       sizeof(*pointer));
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

bool straight_run_reload(const struct straight_run *run, uint8_t number,
                         struct target_memory memory, uint64_t *pointer)
{
    const struct listed_instruction *load = straight_run_load(run, number);
    return load && load->machine.base != RBP && load->machine.base != RSP &&
           move_again(run, last_write(run, run->count, number), memory, pointer);
}
