#include "plugin/analysis/code_listing.h"

#include "jit/base/search.h"

struct listed_instruction *code_listing_at(const struct code_listing *listing, uint64_t offset)
{
    struct listed_instruction *all = listing->instructions.items;
    uint32_t index = COUNT_LEADING(at, listing->instructions.count, all[at].offset < offset);
    return index < listing->instructions.count && all[index].offset == offset ? &all[index] : NULL;
}

// Returns whether it may be a switch, whose table is no part of the code.
static bool link(const struct code_listing *listing, struct listed_instruction *instruction)
{
    const struct machine_instruction *machine = &instruction->machine;
    uint64_t end = (uint64_t)instruction->offset + machine->size;
    bool jumps = machine->operation == MACHINE_JUMP || machine->operation == MACHINE_BRANCH;
    if (jumps && machine->kinds[0] == OPERAND_IMMEDIATE) {
        struct listed_instruction *target =
            code_listing_at(listing, end + (uint64_t)machine->immediate);
        if (target) {
            instruction->next_jumper = target->first_jumper;
            target->first_jumper = instruction;
        }
    } else if (machine->operation == MACHINE_LOAD_ADDRESS && machine->base == RIP) {
        struct listed_instruction *named =
            code_listing_at(listing, end + (uint64_t)(int64_t)machine->displacement);
        if (named)
            named->has_unknown_way_in = true;
    }
    return jumps && machine->kinds[0] == OPERAND_REGISTER;
}

bool code_listing_read(struct arena *arena, struct target_memory memory,
                       const struct record *record, struct code_listing *listing)
{
    uint8_t *code = arena_take(arena, record->code_size, 1);
    *listing = (struct code_listing){{code, record->code_size}};
    if (!memory.read(memory.context, record->code_start, code, record->code_size))
        return false;
    struct listed_instruction next = {0};
    for (; machine_decode(listing->code, next.offset, &next.machine);
         next.offset += next.machine.size) {
        *ARRAY_PUSH(arena, &listing->instructions) = next;
        next.is_fallen_into =
            next.machine.operation != MACHINE_JUMP && next.machine.operation < MACHINE_RETURN;
    }
    struct listed_instruction *all = listing->instructions.items;
    bool has_switch = false;
    for (uint32_t index = 0; index < listing->instructions.count; index++)
        has_switch |= link(listing, &all[index]);
    // No case starts between a comparison and its branch.
    for (uint32_t index = 0; index < listing->instructions.count; index++)
        all[index].has_unknown_way_in |=
            !index || (has_switch && all[index].machine.operation != MACHINE_BRANCH);
    return next.offset == record->code_size;
}
