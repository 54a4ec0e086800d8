#include "plugin/analysis/code_listing.h"

#include "jit/base/search.h"

struct listed_instruction *code_listing_at(const struct code_listing *listing, uint64_t offset)
{
    struct listed_instruction *all = listing->instructions.items;
    uint32_t index = COUNT_LEADING(at, listing->instructions.count, all[at].offset < offset);
    return index < listing->instructions.count && all[index].offset == offset ? &all[index] : NULL;
}

enum {
    MOST_CASES = 4096,
};

struct linker {
    const struct code_listing *listing;
    struct target_memory memory;
    uint64_t code_start;
    // The offsets that the latest `lea` instructions name, beyond the code and within it.
    uint64_t table;
    uint64_t label;
};

// A table follows the code, and lists distances from a label. Reading past its end does no harm.
static bool link_cases(const struct linker *linker)
{
    for (uint64_t index = 0; linker->table && index < MOST_CASES; index++) {
        uint32_t entry;
        if (!linker->memory.read(linker->memory.context,
                                 linker->code_start + linker->table + index * sizeof(entry), &entry,
                                 sizeof(entry)))
            return false;
        struct listed_instruction *target = code_listing_at(linker->listing, linker->label + entry);
        if (!target)
            return index;
        target->has_unknown_way_in = true;
    }
    return false;
}

// False if it may jump to anywhere in the code.
static bool link(struct linker *linker, struct listed_instruction *instruction)
{
    const struct machine_instruction *machine = &instruction->machine;
    uint64_t end = (uint64_t)instruction->offset + machine->size;
    bool jumps = machine->operation == MACHINE_JUMP || machine->operation == MACHINE_BRANCH;
    if (jumps && machine->kinds[0] == OPERAND_IMMEDIATE) {
        struct listed_instruction *target =
            code_listing_at(linker->listing, end + (uint64_t)machine->immediate);
        if (target) {
            instruction->next_jumper = target->first_jumper;
            target->first_jumper = instruction;
        }
    } else if (machine->operation == MACHINE_LOAD_ADDRESS && machine->base == RIP) {
        uint64_t offset = end + (uint64_t)(int64_t)machine->displacement;
        struct listed_instruction *named = code_listing_at(linker->listing, offset);
        *(named ? &linker->label : &linker->table) = offset;
        if (named)
            named->has_unknown_way_in = true;
    }
    if (!jumps || machine->kinds[0] != OPERAND_REGISTER)
        return true;
    const struct machine_instruction *before =
        instruction->offset ? &instruction[-1].machine : NULL;
    return before && before->operation == MACHINE_ADD && before->kinds[1] == OPERAND_REGISTER &&
           link_cases(linker);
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
    struct linker linker = {listing, memory, record->code_start};
    bool jumps_anywhere = false;
    for (uint32_t index = 0; index < listing->instructions.count; index++)
        jumps_anywhere |= !link(&linker, &all[index]);
    // No case starts between a comparison and its branch.
    for (uint32_t index = 0; index < listing->instructions.count; index++)
        all[index].has_unknown_way_in |=
            !index || (jumps_anywhere && all[index].machine.operation != MACHINE_BRANCH);
    return next.offset == record->code_size;
}
