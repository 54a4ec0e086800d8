#include "plugin/analysis/straight_run.h"

enum {
    LONGEST_CHAIN = 64, // instructions from a first load to the end of the run
};

static struct known_bits in_register(const struct known_bits *state, uint8_t number)
{
    return number < REGISTER_COUNT ? state[number] : (struct known_bits){0};
}

struct known_bits known_bits_of_operand(const struct machine_instruction *instruction, int position,
                                        const struct known_bits *state)
{
    return instruction->kinds[position] == OPERAND_IMMEDIATE
               ? (struct known_bits){UINT32_MAX, (uint32_t)instruction->immediate}
               : in_register(state, instruction->registers[position]);
}

// A carry may come out of the first unknown bit.
static struct known_bits add(struct known_bits bits, int64_t addend)
{
    return (struct known_bits){bits.mask & ~(bits.mask + 1), bits.value + (uint32_t)addend};
}

// What the instruction leaves in its first operand.
static struct known_bits result_of(const struct machine_instruction *instruction,
                                   const struct known_bits *state)
{
    struct known_bits first = in_register(state, instruction->registers[0]);
    struct known_bits second = in_register(state, instruction->registers[1]);
    bool has_immediate = instruction->kinds[1] == OPERAND_IMMEDIATE;
    uint32_t immediate = (uint32_t)instruction->immediate;
    switch (instruction->operation) {
    case MACHINE_MOVE: // it may extend a single byte
        return has_immediate ? (struct known_bits){UINT32_MAX, immediate}
                             : (struct known_bits){second.mask & UINT8_MAX, second.value};
    case MACHINE_AND:
        return has_immediate ? (struct known_bits){first.mask | ~immediate, first.value & immediate}
                             : (struct known_bits){0};
    case MACHINE_XOR:
        return (struct known_bits){
            instruction->registers[0] == instruction->registers[1] ? UINT32_MAX : 0};
    case MACHINE_ADD:
        return has_immediate ? add(first, immediate) : (struct known_bits){0};
    case MACHINE_SUBTRACT:
        return has_immediate ? add(first, -immediate) : (struct known_bits){0};
    case MACHINE_INCREMENT:
        return add(first, 1);
    case MACHINE_DECREMENT:
        return add(first, -1);
    case MACHINE_LOAD_ADDRESS:
        return instruction->index == NO_REGISTER
                   ? add(in_register(state, instruction->base), instruction->displacement)
                   : (struct known_bits){0};
    default:
        return (struct known_bits){0};
    }
}

bool straight_run_follow(const struct straight_run *run, struct known_bits state[REGISTER_COUNT])
{
    uint32_t settled_after[REGISTER_COUNT] = {0}; // so many instructions
    for (uint32_t index = 0; index < run->count; index++) {
        for (unsigned written = run->instructions[index].written; written; written &= written - 1)
            settled_after[__builtin_ctz(written)] = index + 1;
    }
    memset(state, 0, REGISTER_COUNT * sizeof(*state));
    for (uint32_t index = 0;; index++) {
        for (unsigned number = 0; number < REGISTER_COUNT; number++) {
            if (settled_after[number] != index || !(run->known >> number & 1))
                continue;
            if ((state[number].value ^ (uint32_t)run->registers[number]) & state[number].mask)
                return false;
            state[number] = (struct known_bits){UINT32_MAX, (uint32_t)run->registers[number]};
        }
        if (index == run->count)
            return true;
        const struct machine_instruction *instruction = &run->instructions[index];
        struct known_bits result = result_of(instruction, state);
        for (unsigned written = instruction->written; written; written &= written - 1) {
            int number = __builtin_ctz(written);
            bool is_result =
                number == instruction->registers[0] && instruction->width == sizeof(uint32_t);
            state[number] = is_result ? result : (struct known_bits){0};
        }
    }
}

// How many of the first `count` instructions it takes to give a register its value; zero if it had
// that.
static uint32_t last_write(const struct straight_run *run, uint32_t count, uint8_t number)
{
    while (count && !(run->instructions[count - 1].written >> number & 1))
        count--;
    return count;
}

static bool is_pointer_move(const struct machine_instruction *instruction)
{
    return instruction->operation == MACHINE_MOVE && instruction->width == sizeof(uint64_t) &&
           instruction->index == NO_REGISTER &&
           (!instruction->memory_size || instruction->memory_size == sizeof(uint64_t));
}

static bool has_final_value(const struct straight_run *run, uint32_t count, uint8_t number)
{
    return number < REGISTER_COUNT && run->known >> number & 1 &&
           last_write(run, run->count, number) <= count;
}

// What the last of `count` instructions would put in its register now.
static bool move_again(const struct straight_run *run, uint32_t count, struct target_memory memory,
                       uint64_t *pointer)
{
    const struct machine_instruction *move = count ? &run->instructions[count - 1] : NULL;
    if (!move || !is_pointer_move(move) || run->count - count > LONGEST_CHAIN)
        return false;
    *pointer = (uint64_t)move->immediate;
    if (move->kinds[1] != OPERAND_MEMORY || move->base >= REGISTER_COUNT)
        return move->kinds[1] == OPERAND_IMMEDIATE;
    *pointer = run->registers[move->base];
    return (has_final_value(run, count - 1, move->base) ||
            move_again(run, last_write(run, count - 1, move->base), memory, pointer)) &&
           memory.read(memory.context, *pointer + (uint64_t)(int64_t)move->displacement, pointer,
                       sizeof(*pointer));
}

const struct machine_instruction *straight_run_load(const struct straight_run *run, uint8_t number)
{
    uint32_t count = number < REGISTER_COUNT ? last_write(run, run->count, number) : 0;
    const struct machine_instruction *load = count ? &run->instructions[count - 1] : NULL;
    return load && load->operation == MACHINE_MOVE && load->memory_size == load->width ? load
                                                                                       : NULL;
}

bool straight_run_keeps_base(const struct straight_run *run,
                             const struct machine_instruction *instruction)
{
    return has_final_value(run, (uint32_t)(instruction - run->instructions), instruction->base);
}

bool straight_run_reload(const struct straight_run *run, uint8_t number,
                         struct target_memory memory, uint64_t *pointer)
{
    const struct machine_instruction *load = straight_run_load(run, number);
    return load && load->base != RBP && load->base != RSP &&
           move_again(run, last_write(run, run->count, number), memory, pointer);
}
