// Follows a register backwards from the call, along every way there. Only what all of them agree on
// is known.
#include "plugin/analysis/passed_values.h"

#include <limits.h>
#include <sys/param.h>

#include "plugin/analysis/code_listing.h"
#include "plugin/analysis/known_bits.h"

enum {
    MOST_STEPS = 300, // for one register
    SLOT_BITS = sizeof(uint64_t) * CHAR_BIT,
};

static const struct known_bits unknown = {0};

struct search {
    struct target_memory memory;
    const struct check_clues *clues;
    int64_t private_end; // of the frame's slots whose address is never taken, counting from rbp
    uint32_t code_size;
    int steps_left;
};

// A place on one way to the call, and what is written from there on.
struct point {
    struct search *search;
    const struct listed_instruction *at; // which has yet to run
    uint16_t changed_registers;
    uint64_t changed_slots; // a bit for each four bytes; slots that lie far apart share one
};

// A struct reaches upwards from its address, and a callee may write to it.
static int64_t find_private_end(const struct code_listing *listing)
{
    bool has_frame_pointer = false;
    int64_t end = INT32_MAX;
    for (uint32_t index = 0; index < listing->instructions.count; index++) {
        const struct machine_instruction *machine = &listing->instructions.items[index].machine;
        uint8_t source =
            machine->operation == MACHINE_LOAD_ADDRESS ? machine->base : machine->registers[1];
        if (machine->registers[0] == RBP)
            has_frame_pointer |= source == RSP;
        else if (machine->registers[0] != RSP && (source == RBP || source == RSP))
            end = source == RBP && machine->operation == MACHINE_LOAD_ADDRESS
                      ? MIN(end, machine->displacement)
                      : INT32_MIN;
    }
    return has_frame_pointer ? end : INT32_MIN;
}

static uint64_t slots_of(const struct machine_instruction *instruction)
{
    if (instruction->index != NO_REGISTER)
        return UINT64_MAX;
    uint64_t slots = 0;
    for (uint32_t byte = 0; byte < instruction->memory_size; byte++)
        slots |= UINT64_C(1) << ((uint32_t)instruction->displacement + byte) / sizeof(uint32_t) %
                                    SLOT_BITS;
    return slots;
}

static struct point step_back(struct point point, const struct listed_instruction *to)
{
    const struct machine_instruction *machine = &to->machine;
    point.at = to;
    point.changed_registers |= machine->written;
    bool stores = machine->kinds[0] == OPERAND_MEMORY && machine->operation != MACHINE_COMPARE;
    if (stores && machine->base == RBP)
        point.changed_slots |= slots_of(machine);
    uint64_t target = (uint64_t)to->offset + machine->size + (uint64_t)machine->immediate;
    bool runs_finally = machine->operation == MACHINE_CALL &&
                        machine->kinds[0] == OPERAND_IMMEDIATE && target < point.search->code_size;
    if (runs_finally || (stores && machine->base == RSP))
        point.changed_slots = UINT64_MAX;
    return point;
}

// An operand of `instruction`, as in `known_bits_reader`, if it has stayed as it was at `point`.
static struct known_bits unchanged(struct point point,
                                   const struct machine_instruction *instruction, uint8_t number)
{
    const struct search *search = point.search;
    uint16_t kept = search->clues->known & ~point.changed_registers;
    if (number < REGISTER_COUNT)
        return kept >> number & 1 ? known_bits_whole(search->clues->registers[number]) : unknown;
    uint32_t value;
    bool is_read = instruction->base == RBP && kept >> RBP & 1 &&
                   instruction->index == NO_REGISTER && instruction->memory_size == sizeof(value) &&
                   !(point.changed_slots & slots_of(instruction)) &&
                   instruction->displacement + (int64_t)sizeof(value) <= search->private_end &&
                   search->memory.read(search->memory.context,
                                       search->clues->registers[RBP] +
                                           (uint64_t)(int64_t)instruction->displacement,
                                       &value, sizeof(value));
    return is_read ? known_bits_whole(value) : unknown;
}

static known_bits_reader value_at;

// What a register holds at `point`, having come from the instruction `from`.
static struct known_bits value_from(struct point point, const struct listed_instruction *from,
                                    uint8_t number)
{
    const struct machine_instruction *machine = &from->machine;
    struct point before = step_back(point, from);
    if (machine->operation == MACHINE_CALL && !(CALLEE_SAVED >> number & 1))
        return unknown;
    if (machine->written >> number & 1)
        return known_bits_result(machine, number, value_at, &before);
    bool copies = machine->operation == MACHINE_MOVE && machine->registers[1] == number &&
                  !machine->extends && machine->width == sizeof(uint32_t) &&
                  machine->kinds[0] != OPERAND_OTHER;
    struct known_bits copy = copies ? unchanged(point, machine, machine->registers[0]) : unknown;
    return copy.mask ? copy : value_at(&before, machine, number);
}

static struct known_bits agree(struct known_bits first, struct known_bits second)
{
    return (struct known_bits){first.mask & second.mask & ~(first.value ^ second.value),
                               first.value};
}

static struct known_bits value_at(void *context, const struct machine_instruction *instruction,
                                  uint8_t number)
{
    struct point point = *(const struct point *)context;
    struct known_bits value = unchanged(point, instruction, number);
    const struct listed_instruction *jumper = point.at->first_jumper;
    if (value.mask || number >= REGISTER_COUNT || point.at->has_unknown_way_in ||
        (!point.at->is_fallen_into && !jumper) || point.search->steps_left-- <= 0)
        return value;
    value = value_from(point, point.at->is_fallen_into ? point.at - 1 : jumper, number);
    for (jumper = point.at->is_fallen_into ? jumper : jumper->next_jumper; jumper && value.mask;
         jumper = jumper->next_jumper)
        value = agree(value, value_from(point, jumper, number));
    return value;
}

struct passed_values passed_values_find(struct arena *arena, struct target_memory memory,
                                        const struct record *record, uint32_t offset,
                                        const struct check_clues *clues)
{
    struct passed_values passed = {0};
    struct code_listing listing;
    const struct listed_instruction *call = code_listing_read(arena, memory, record, &listing)
                                                ? code_listing_at(&listing, offset)
                                                : NULL;
    if (!call || call->machine.operation != MACHINE_CALL)
        return passed;
    struct search search = {memory, clues, find_private_end(&listing), record->code_size};
    for (int index = 0; index < ARGUMENT_REGISTER_COUNT; index++) {
        search.steps_left = MOST_STEPS;
        struct known_bits bits =
            value_at(&(struct point){&search, call}, &call->machine, argument_register(index));
        passed.values[index] = bits.value;
        passed.known |= (bits.mask == UINT32_MAX) << index;
    }
    return passed;
}
