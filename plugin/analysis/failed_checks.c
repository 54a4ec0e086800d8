// Each branch to the block is held against the clues, with the straight run of code before it.
#include "plugin/analysis/failed_checks.h"

#include "jit/attribution/il_graph.h"
#include "plugin/analysis/straight_run.h"

// Of a branch: Intel SDM volume 1, appendix B.
enum condition {
    IF_ABOVE_OR_EQUAL = 3,
    IF_BELOW_OR_EQUAL = 6,
    CONDITION_COUNT = 16,
    NEGATED = 1,
};

struct suspect {
    const struct span *check;
    bool may_have_failed;
    // A bit for the register of its array, by whether the field that it loads still holds that.
    uint16_t has_same_array;
    uint16_t has_other_array;
};

typedef ARRAY(struct suspect) suspects;

struct listing {
    struct target_memory memory;
    struct bytes code;
    ARRAY(struct machine_instruction) instructions;
    ARRAY(uint32_t) offsets;
    bool *is_label;  // by offset
    bool has_switch; // whose labels are unknown
};

void check_clues_read_lengths(struct check_clues *clues, struct target_memory memory)
{
    clues->has_lengths = true;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        clues->readable |=
            memory.read(memory.context, clues->registers[number] + ARRAY_LENGTH_OFFSET,
                        &clues->lengths[number], sizeof(*clues->lengths))
            << number;
}

bool failed_check_is_open(const struct span *span)
{
    return span && span->kind == SPAN_CALL && span->reading_count > 1 &&
           span->readings[0].dispatch == DISPATCH_HELPER;
}

static bool jumps(const struct machine_instruction *instruction)
{
    return instruction->operation == MACHINE_JUMP || instruction->operation == MACHINE_BRANCH;
}

// Past the code for an instruction that names no place in it. A catch block names where to go on.
static uint64_t label_of(const struct machine_instruction *instruction, uint32_t offset)
{
    uint64_t end = (uint64_t)offset + instruction->size;
    if (jumps(instruction) && instruction->kinds[0] == OPERAND_IMMEDIATE)
        return end + (uint64_t)instruction->immediate;
    bool takes_address = instruction->operation == MACHINE_LOAD_ADDRESS && instruction->base == RIP;
    return takes_address ? end + (uint64_t)(int64_t)instruction->displacement : UINT64_MAX;
}

// False unless it is all code.
static bool decode_all(struct arena *arena, struct listing *listing)
{
    listing->is_label = ARENA_NEW(arena, bool, listing->code.size);
    struct machine_instruction instruction;
    uint32_t offset = 0;
    for (; machine_decode(listing->code, offset, &instruction); offset += instruction.size) {
        *ARRAY_PUSH(arena, &listing->instructions) = instruction;
        *ARRAY_PUSH(arena, &listing->offsets) = offset;
        uint64_t label = label_of(&instruction, offset);
        if (label < listing->code.size)
            listing->is_label[label] = true;
        listing->has_switch |= jumps(&instruction) && instruction.kinds[0] == OPERAND_REGISTER;
    }
    return offset == listing->code.size;
}

// How many instructions must have run just before the one at `index`.
static uint32_t run_before(const struct listing *listing, uint32_t index)
{
    uint32_t first = index;
    while (first && !listing->is_label[listing->offsets.items[first]] &&
           !(listing->has_switch && first < index)) {
        enum machine_operation before = listing->instructions.items[first - 1].operation;
        if (before >= MACHINE_CALL && before != MACHINE_BRANCH)
            break;
        first--;
    }
    return index - first;
}

// The register of the array whose length is on that side of the run's comparison, or NO_REGISTER.
static uint8_t array_register(const struct straight_run *run, int side)
{
    const struct machine_instruction *read = &run->instructions[run->count - 1];
    if (read->kinds[side] != OPERAND_MEMORY)
        read = straight_run_load(run, read->registers[side]);
    bool is_length = read && read->memory_size == sizeof(uint32_t) && read->index == NO_REGISTER &&
                     read->displacement == ARRAY_LENGTH_OFFSET &&
                     straight_run_keeps_base(run, read);
    return is_length ? read->base : NO_REGISTER;
}

static bool compares_numbers(const struct machine_instruction *instruction)
{
    bool is_test = instruction->kinds[0] == OPERAND_REGISTER &&
                   instruction->registers[0] == instruction->registers[1];
    return instruction->operation == MACHINE_COMPARE && instruction->width == sizeof(uint32_t) &&
           !is_test;
}

// In both forms of a branch, the condition ends the byte before the distance.
static enum condition condition_of(const struct listing *listing, uint32_t index)
{
    uint32_t size = listing->instructions.items[index].size;
    uint32_t distance_size = size > sizeof(uint32_t) ? sizeof(uint32_t) : sizeof(uint8_t);
    return listing->code.data[listing->offsets.items[index] + size - distance_size - 1] %
           CONDITION_COUNT;
}

static struct suspect judge(const struct listing *listing, uint32_t index, bool is_taken,
                            const struct check_clues *clues)
{
    const struct machine_instruction *branch = &listing->instructions.items[index];
    uint32_t count = run_before(listing, index);
    struct straight_run run = {branch - count, count, clues->registers, clues->known};
    struct known_bits state[REGISTER_COUNT];
    struct suspect suspect = {.may_have_failed = straight_run_follow(&run, state)};
    if (!suspect.may_have_failed || !count || branch->operation != MACHINE_BRANCH)
        return suspect;
    enum condition failure = condition_of(listing, index) ^ (is_taken ? 0 : NEGATED);
    if ((failure != IF_ABOVE_OR_EQUAL && failure != IF_BELOW_OR_EQUAL) ||
        !compares_numbers(branch - 1))
        return suspect;

    int side_of_length = failure == IF_ABOVE_OR_EQUAL;
    struct known_bits position = known_bits_of_operand(branch - 1, !side_of_length, state);
    struct known_bits length = known_bits_of_operand(branch - 1, side_of_length, state);
    uint8_t base = clues->has_lengths ? array_register(&run, side_of_length) : NO_REGISTER;
    if (base != NO_REGISTER) {
        length = (struct known_bits){UINT32_MAX, clues->lengths[base]};
        suspect.may_have_failed = clues->readable >> base & 1;
        uint64_t array;
        if (straight_run_reload(&run, base, listing->memory, &array))
            *(array == clues->registers[base] ? &suspect.has_same_array
                                              : &suspect.has_other_array) = 1U << base;
    }
    suspect.may_have_failed &= (position.value | ~position.mask) >= (length.value & length.mask);
    return suspect;
}

// Those that may have failed. None, unless each way into the block is a check with readings of its
// own.
static suspects find_suspects(struct arena *arena, const struct listing *listing,
                              const struct record *record, uint32_t block,
                              const struct check_clues *clues)
{
    suspects found = {0};
    for (uint32_t index = 0; index < listing->instructions.count; index++) {
        const struct machine_instruction *instruction = &listing->instructions.items[index];
        uint32_t offset = listing->offsets.items[index];
        bool is_taken = label_of(instruction, offset) == block;
        bool falls_in = offset + instruction->size == block &&
                        instruction->operation != MACHINE_JUMP &&
                        instruction->operation < MACHINE_RETURN;
        if (!is_taken && !falls_in)
            continue;
        const struct span *check = record_span_at(record, offset);
        if (!jumps(instruction) || (is_taken && falls_in) || !check || check->offset != offset ||
            check->kind != SPAN_FAULT)
            return (suspects){0};
        struct suspect suspect = judge(listing, index, is_taken, clues);
        suspect.check = check;
        if (suspect.may_have_failed)
            *ARRAY_PUSH(arena, &found) = suspect;
    }
    return found;
}

// Another thread may have changed a field since, and that may be why the check failed. So a field
// that lacks the array clears its check only if another is seen to have put that in the register.
static void clear_by_fields(suspects *found)
{
    uint16_t explained = 0;
    for (uint32_t index = 0; index < found->count; index++)
        explained |= found->items[index].has_same_array;
    uint32_t kept = 0;
    for (uint32_t index = 0; index < found->count; index++) {
        if (!(found->items[index].has_other_array & explained))
            found->items[kept++] = found->items[index];
    }
    found->count = kept;
}

const struct span *failed_check_narrow(struct arena *arena, struct target_memory memory,
                                       const struct record *record, const struct span *span,
                                       const struct check_clues *clues)
{
    uint8_t *code = arena_take(arena, record->code_size, 1);
    struct listing listing = {memory, {code, record->code_size}};
    if (!memory.read(memory.context, record->code_start, code, record->code_size) ||
        !decode_all(arena, &listing))
        return span;
    suspects found = find_suspects(arena, &listing, record, span->offset, clues);
    clear_by_fields(&found);
    ARRAY(struct reading) readings = {0};
    for (const struct suspect *suspect = found.items; found.count--; suspect++) {
        if (suspect->check->is_approximate)
            return span;
        for (uint32_t index = 0; index < suspect->check->reading_count; index++) {
            struct reading *reading = ARRAY_PUSH(arena, &readings);
            *reading = suspect->check->readings[index];
            reading->dispatch = DISPATCH_HELPER;
        }
    }
    if (!readings.count)
        return span;
    struct span *narrowed = arena_copy(arena, span, sizeof(*span));
    narrowed->readings = readings.items;
    narrowed->reading_count = readings.count;
    return narrowed;
}
