// Each branch to the block is held against the clues, with the straight run of code before it.
#include "plugin/analysis/failed_checks.h"

#include "jit/attribution/il_graph.h"
#include "plugin/analysis/straight_run.h"

struct suspect {
    uint32_t offset;
    // A bit for each register that it loads from a field, by whether the field still holds that.
    uint16_t has_same_pointer;
    uint16_t has_other_pointer;
};

struct inquiry {
    struct arena *arena;
    struct target_memory memory;
    const struct record *record;
    struct check_clues clues;
    bool is_of_arrays; // and not of a collection's own checks
    struct code_listing listing;
    ARRAY(struct suspect) suspects; // that may have failed
};

bool failed_check_is_open(const struct span *span)
{
    if (!span || span->kind != SPAN_CALL || span->reading_count < 2)
        return false;
    const struct method *callee = span->readings[0].callee;
    return callee ? method_only_reports_failure(callee)
                  : span->readings[0].dispatch == DISPATCH_HELPER;
}

// The register of the array whose length is on that side of the run's comparison, or NO_REGISTER.
static uint8_t array_register(const struct straight_run *run, int side)
{
    const struct listed_instruction *read = &run->instructions[run->count - 1];
    if (read->machine.kinds[side] != OPERAND_MEMORY)
        read = straight_run_load(run, read->machine.registers[side]);
    bool is_length = read && read->machine.memory_size == sizeof(uint32_t) &&
                     read->machine.index == NO_REGISTER &&
                     read->machine.displacement == ARRAY_LENGTH_OFFSET &&
                     straight_run_keeps_base(run, read);
    return is_length ? read->machine.base : NO_REGISTER;
}

static bool compares_numbers(const struct machine_instruction *instruction)
{
    bool is_test = instruction->kinds[0] == OPERAND_REGISTER &&
                   instruction->registers[0] == instruction->registers[1];
    return instruction->operation == MACHINE_COMPARE && instruction->width == sizeof(uint32_t) &&
           !is_test;
}

static bool is_readable(struct target_memory memory, uint64_t address)
{
    return memory.read(memory.context, address, &(uint8_t){0}, 1);
}

// False if a register holds no pointer at all where the run would have left one.
static bool compare_pointers(const struct check_clues *clues, const struct straight_run *run,
                             struct suspect *suspect)
{
    unsigned seen = clues->known | clues->has_doubtful_rax << RAX;
    for (; clues->memory_state && seen; seen &= seen - 1) {
        uint8_t number = (uint8_t)__builtin_ctz(seen);
        uint64_t pointer;
        if (!straight_run_reload(run, number, &pointer))
            continue;
        bool is_same = pointer == clues->registers[number];
        // The collector updates a dead slot of the frame no more than a dead register.
        if (!is_same || straight_run_load(run, number)->machine.base != RBP)
            *(is_same ? &suspect->has_same_pointer : &suspect->has_other_pointer) |= 1U << number;
        if (!is_same && run->is_memory_untouched &&
            !is_readable(run->memory, clues->registers[number]))
            return false;
    }
    return true;
}

static bool may_have_failed(const struct inquiry *inquiry, const struct listed_instruction *branch,
                            bool is_taken, struct suspect *suspect)
{
    const struct check_clues *clues = &inquiry->clues;
    struct straight_run run = {.registers = clues->registers,
                               .known = clues->known,
                               .memory = inquiry->memory,
                               .is_memory_untouched = clues->memory_state == MEMORY_UNTOUCHED};
    straight_run_end_at(&run, branch);
    struct run_state state;
    if (!straight_run_follow(&run, &state) || !compare_pointers(clues, &run, suspect))
        return false;
    if (!run.count || branch->machine.operation != MACHINE_BRANCH)
        return true;
    const struct machine_instruction *comparison = &branch[-1].machine;
    enum machine_condition failure =
        machine_condition(inquiry->listing.code, branch->offset, &branch->machine) ^
        (is_taken ? 0 : IF_NEGATED);
    if (failure == IF_EQUAL && comparison->kinds[1] == OPERAND_IMMEDIATE && !comparison->immediate)
        failure = IF_BELOW_OR_EQUAL;
    if ((failure != IF_ABOVE_OR_EQUAL && failure != IF_BELOW_OR_EQUAL) ||
        !compares_numbers(comparison))
        return true;

    int side_of_length = failure == IF_ABOVE_OR_EQUAL;
    struct known_bits index =
        known_bits_of_operand(comparison, !side_of_length, straight_run_read_state, &state);
    struct known_bits length =
        known_bits_of_operand(comparison, side_of_length, straight_run_read_state, &state);
    // An array's length is the one thing in memory that no other thread can change.
    uint8_t base = inquiry->is_of_arrays ? array_register(&run, side_of_length) : NO_REGISTER;
    if (base != NO_REGISTER &&
        (clues->memory_state >= MEMORY_SHARED || suspect->has_same_pointer >> base & 1)) {
        uint32_t count;
        if (!inquiry->memory.read(inquiry->memory.context,
                                  clues->registers[base] + ARRAY_LENGTH_OFFSET, &count,
                                  sizeof(count)))
            return false;
        length = known_bits_whole(count);
    }
    return (index.value | ~index.mask) >= (length.value & length.mask);
}

// False if this way into the block is no check with readings of its own.
static bool question(struct inquiry *inquiry, const struct listed_instruction *branch,
                     bool is_taken)
{
    const struct span *check = record_span_at(inquiry->record, branch->offset);
    if (branch->machine.operation < MACHINE_JUMP || !check || check->offset != branch->offset ||
        check->kind != SPAN_FAULT)
        return false;
    struct suspect suspect = {branch->offset};
    if (may_have_failed(inquiry, branch, is_taken, &suspect))
        *ARRAY_PUSH(inquiry->arena, &inquiry->suspects) = suspect;
    return true;
}

static bool question_all(struct inquiry *inquiry, const struct listed_instruction *block)
{
    inquiry->suspects.count = 0;
    bool are_checks = block && (!block->is_fallen_into || question(inquiry, block - 1, false));
    for (const struct listed_instruction *branch = block ? block->first_jumper : NULL;
         branch && are_checks; branch = branch->next_jumper)
        are_checks = question(inquiry, branch, true);
    return are_checks;
}

// The registers whose pointer some suspect is seen to have put there.
static uint16_t explained_registers(const struct inquiry *inquiry)
{
    uint16_t explained = 0;
    for (uint32_t index = 0; index < inquiry->suspects.count; index++)
        explained |= inquiry->suspects.items[index].has_same_pointer;
    return explained;
}

struct suspect_list failed_check_suspects(struct arena *arena, struct target_memory memory,
                                          const struct record *record, const struct span *span,
                                          const struct check_clues *clues)
{
    struct inquiry inquiry = {arena, memory, record, *clues, !span->readings[0].callee};
    if (!code_listing_read(arena, memory, record, &inquiry.listing))
        return (struct suspect_list){0};
    const struct listed_instruction *block = code_listing_at(&inquiry.listing, span->offset);
    if (!question_all(&inquiry, block))
        return (struct suspect_list){0};
    // A stub would have left an address of its own there.
    if (clues->has_doubtful_rax &&
        (explained_registers(&inquiry) >> RAX & 1 || !is_readable(memory, clues->registers[RAX]))) {
        inquiry.clues.known |= 1U << RAX;
        question_all(&inquiry, block);
    }
    // A field that lacks the pointer clears its check only if another is seen to have put that in
    // the register: the way to the helper may itself have started a collection.
    uint16_t explained = explained_registers(&inquiry);
    ARRAY(uint32_t) offsets = {0};
    for (uint32_t index = 0; index < inquiry.suspects.count; index++) {
        const struct suspect *suspect = &inquiry.suspects.items[index];
        if (clues->memory_state != MEMORY_UNTOUCHED || !(suspect->has_other_pointer & explained))
            *ARRAY_PUSH(arena, &offsets) = suspect->offset;
    }
    return (struct suspect_list){offsets.items, offsets.count};
}

const struct span *failed_check_narrow(struct arena *arena, const struct record *record,
                                       const struct span *span, struct suspect_list suspects)
{
    ARRAY(struct reading) readings = {0};
    for (uint32_t index = 0; index < suspects.count; index++) {
        const struct span *check = record_span_at(record, suspects.offsets[index]);
        if (!check || check->is_approximate)
            return span;
        for (uint32_t at = 0; at < check->reading_count; at++) {
            struct reading *reading = ARRAY_PUSH(arena, &readings);
            *reading = check->readings[at];
            reading->dispatch = span->readings[0].dispatch;
            reading->callee = span->readings[0].callee;
        }
    }
    if (!readings.count)
        return span;
    struct span *narrowed = arena_copy(arena, span, sizeof(*span));
    narrowed->readings = readings.items;
    narrowed->reading_count = readings.count;
    return narrowed;
}
