#include "plugin/inference/machine_calls.h"

#include "jit/attribution/machine_code.h"

enum {
    REX_WIDE_MASK = 0xf8,
    REX_WIDE = 0x48,
    INDIRECT_GROUP = 0xff,
    GROUP_MEMBER_MASK = 0x38,
    GROUP_JUMP = 0x20,
    JUMP_THROUGH_RIP = 0x25,
};

// A register may hold a cell's address, or what was loaded from the cell.
struct cell_value {
    bool is_known;
    bool is_loaded;
    int64_t cell;
};

static struct cell_value address_of_operand(const struct machine_instruction *instruction,
                                            size_t end, const struct cell_value *registers)
{
    if (instruction->index != NO_REGISTER)
        return (struct cell_value){0};
    if (instruction->base == RIP)
        return (struct cell_value){true, false, (int64_t)end + instruction->displacement};
    if (instruction->base >= REGISTER_COUNT || instruction->displacement != 0 ||
        registers[instruction->base].is_loaded)
        return (struct cell_value){0};
    return registers[instruction->base];
}

static struct cell_value value_of_operand(const struct machine_instruction *instruction,
                                          unsigned operand, size_t end,
                                          const struct cell_value *registers)
{
    if (instruction->kinds[operand] == OPERAND_REGISTER)
        return registers[instruction->registers[operand]];
    if (instruction->kinds[operand] != OPERAND_MEMORY)
        return (struct cell_value){0};
    struct cell_value value = address_of_operand(instruction, end, registers);
    value.is_loaded = instruction->operation != MACHINE_LOAD_ADDRESS;
    return value;
}

static void track(const struct machine_instruction *instruction, size_t end,
                  struct cell_value *registers)
{
    bool copies = (instruction->operation == MACHINE_MOVE ||
                   instruction->operation == MACHINE_LOAD_ADDRESS) &&
                  instruction->kinds[0] == OPERAND_REGISTER;
    struct cell_value value =
        copies ? value_of_operand(instruction, 1, end, registers) : (struct cell_value){0};
    uint32_t lost = instruction->written;
    if (instruction->operation == MACHINE_CALL)
        lost |= ~(uint32_t)CALLEE_SAVED;
    if (instruction->operation == MACHINE_JUMP || instruction->operation == MACHINE_RETURN)
        lost = UINT32_MAX;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (lost >> number & 1)
            registers[number] = (struct cell_value){0};
    if (copies)
        registers[instruction->registers[0]] = value;
}

// The JIT marks an indirect jump that leaves the method, as opposed to a switch, with a prefix.
static bool is_tail_jump(const struct machine_instruction *instruction, struct bytes code,
                         size_t end)
{
    if (instruction->operation != MACHINE_JUMP)
        return false;
    if (instruction->kinds[0] == OPERAND_IMMEDIATE)
        return end + (size_t)instruction->immediate >= code.size;
    return instruction->kinds[0] == OPERAND_MEMORY ||
           (code.data[end - instruction->size] & REX_WIDE_MASK) == REX_WIDE;
}

bool machine_calls_find(struct arena *arena, struct bytes code, struct machine_calls *calls)
{
    bool *is_join = ARENA_NEW(arena, bool, code.size);
    struct machine_instruction instruction;
    for (size_t offset = 0; offset < code.size; offset += instruction.size) {
        if (!machine_decode(code, offset, &instruction))
            return false;
        size_t target = offset + instruction.size + (size_t)instruction.immediate;
        if ((instruction.operation == MACHINE_JUMP || instruction.operation == MACHINE_BRANCH) &&
            instruction.kinds[0] == OPERAND_IMMEDIATE && target < code.size)
            is_join[target] = true;
    }

    ARRAY(struct machine_call) found = {0};
    struct cell_value registers[REGISTER_COUNT] = {0};
    for (size_t offset = 0; machine_decode(code, offset, &instruction);
         offset += instruction.size) {
        size_t end = offset + instruction.size;
        if (is_join[offset])
            memset(registers, 0, sizeof(registers));
        bool is_tail = is_tail_jump(&instruction, code, end);
        if (is_tail || instruction.operation == MACHINE_CALL) {
            struct cell_value target = value_of_operand(&instruction, 0, end, registers);
            *ARRAY_PUSH(arena, &found) = (struct machine_call){
                (uint32_t)offset, instruction.size, is_tail,
                target.is_known && target.is_loaded ? target.cell : NO_CELL,
                instruction.base < REGISTER_COUNT && instruction.base != RBP &&
                    instruction.base != RSP && instruction.displacement > 0};
        }
        track(&instruction, end, registers);
    }
    *calls = (struct machine_calls){found.items, found.count};
    return true;
}

bool machine_code_may_jump_out(struct bytes code)
{
    for (size_t offset = 0; offset + 1 < code.size; offset++) {
        uint8_t operand = code.data[offset + 1];
        if (code.data[offset] == INDIRECT_GROUP && (operand & GROUP_MEMBER_MASK) == GROUP_JUMP &&
            (operand == JUMP_THROUGH_RIP ||
             (offset && (code.data[offset - 1] & REX_WIDE_MASK) == REX_WIDE)))
            return true;
    }
    return false;
}
