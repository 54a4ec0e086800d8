#include "jit/mono/frames.h"

#include "jit/attribution/byte_pairs.h"
#include "jit/attribution/machine_code.h"
#include "jit/base/memory.h"
#include "jit/base/search.h"
#include "jit/record/registers.h"

enum {
    OPCODE_LEAVE = 0xc9,
    OPCODE_ARITHMETIC = 0x81,
    OPCODE_SHORT_IMMEDIATE = 0x02,
    OPCODE_UNARY = 0xf7,
    MODRM_ADD_TO_RSP = 0xc4,
    MODRM_MULTIPLY = 0xe0,
    MODRM_REGISTER = 0x07,
};

// Depths count bytes below the CFA.
struct frame_state {
    int32_t stack_depth;                     // of rsp
    int32_t frame_depth;                     // of rbp; zero unless it is the frame pointer
    int32_t slot_depths[REGISTER_COUNT + 1]; // of the saved registers and RIP; zero for the others
};

struct walk {
    struct arena *arena;
    enum code_kind kind;
    struct frame_state state;
    struct frame_state described;
    struct frame_state body; // as it was before the latest epilogue
    uint32_t used_slots;     // a bit for each register that has had one
    bool is_in_epilogue;
    bool has_pushed_rbp;
    uint16_t unsaved;    // registers that still hold the caller's values, until the first branch
    uint8_t return_copy; // the register that the last instruction loaded the return address into
    ARRAY(struct frame_rule) rules;
};

// The depth that a memory operand addresses, or zero if that is not in the frame.
static int32_t operand_depth(const struct frame_state *state,
                             const struct machine_instruction *instruction)
{
    int32_t base = instruction->base == RSP   ? state->stack_depth
                   : instruction->base == RBP ? state->frame_depth
                                              : 0;
    return base && instruction->index == NO_REGISTER ? base - instruction->displacement : 0;
}

static void set_slot(struct walk *walk, uint8_t number, int32_t depth)
{
    walk->state.slot_depths[number] = depth;
    walk->used_slots |= 1U << number;
}

static void save(struct walk *walk, uint8_t source, int32_t depth)
{
    if (source == walk->return_copy && source != NO_REGISTER)
        set_slot(walk, RIP, depth);
    if (source >= REGISTER_COUNT || !(walk->unsaved & 1 << source) || depth <= 0)
        return;
    set_slot(walk, source, depth);
    walk->unsaved &= ~(1 << source);
}

// Mono restores the saved registers before it gives up the frame.
static void release(struct walk *walk, const struct frame_state *before)
{
    walk->body = *before;
    walk->is_in_epilogue = true;
    walk->state = (struct frame_state){STACK_SLOT_SIZE};
}

static void follow_stack_pointer(struct walk *walk, const struct machine_instruction *instruction,
                                 uint8_t opcode)
{
    struct frame_state *state = &walk->state;
    struct frame_state before = *state;
    bool is_by_constant =
        instruction->registers[0] == RSP && instruction->kinds[1] == OPERAND_IMMEDIATE;
    bool pops_frame_pointer =
        instruction->operation == MACHINE_POP && instruction->registers[0] == RBP;
    walk->has_pushed_rbp |=
        instruction->operation == MACHINE_PUSH && instruction->registers[0] == RBP;
    if (instruction->operation == MACHINE_PUSH)
        save(walk, instruction->registers[0], state->stack_depth += STACK_SLOT_SIZE);
    else if (instruction->operation == MACHINE_POP)
        state->stack_depth -= STACK_SLOT_SIZE;
    else if (instruction->operation == MACHINE_SUBTRACT && is_by_constant)
        state->stack_depth += (int32_t)instruction->immediate;
    else if (instruction->operation == MACHINE_ADD && is_by_constant)
        state->stack_depth -= (int32_t)instruction->immediate;
    else if (instruction->operation == MACHINE_LOAD_ADDRESS && operand_depth(state, instruction))
        state->stack_depth = operand_depth(state, instruction);

    // With a frame pointer, rsp may be anywhere: in a finally block, or after a `localloc`.
    bool is_back_at_entry = state->stack_depth == STACK_SLOT_SIZE &&
                            before.stack_depth > STACK_SLOT_SIZE &&
                            (!state->frame_depth || pops_frame_pointer);
    if (opcode == OPCODE_LEAVE || is_back_at_entry)
        release(walk, &before);
}

// Tells whether the state may have changed.
static bool follow(struct walk *walk, const struct machine_instruction *instruction, uint8_t opcode)
{
    struct frame_state *state = &walk->state;
    enum machine_operation operation = instruction->operation;
    if (operation == MACHINE_CALL || operation == MACHINE_BRANCH) {
        walk->unsaved = 0;
        walk->is_in_epilogue = false;
        return false;
    }
    if (operation == MACHINE_JUMP || operation == MACHINE_RETURN) {
        walk->unsaved = 0;
        if (!walk->is_in_epilogue)
            return false;
        walk->is_in_epilogue = false;
        *state = walk->body;
        return true;
    }
    if (opcode == OPCODE_LEAVE || operation == MACHINE_PUSH || operation == MACHINE_POP ||
        (instruction->written & 1 << RSP)) {
        follow_stack_pointer(walk, instruction, opcode);
        return true;
    }
    if (operation != MACHINE_MOVE || instruction->width != STACK_SLOT_SIZE) {
        walk->unsaved &= ~instruction->written;
        return false;
    }
    if (instruction->registers[0] == RBP) {
        // A method without a frame pointer uses rbp as any other register, even for a copy of rsp.
        bool is_frame_pointer = instruction->registers[1] == RSP && walk->has_pushed_rbp;
        state->frame_depth = is_frame_pointer ? state->stack_depth : 0;
        walk->unsaved &= ~(1 << RBP);
        return true;
    }
    if (!walk->unsaved && walk->kind != CODE_THROW_TRAMPOLINE)
        return false;
    int32_t depth = operand_depth(state, instruction);
    if (instruction->kinds[0] == OPERAND_MEMORY)
        save(walk, instruction->registers[1], depth);
    bool copies_return = walk->kind == CODE_THROW_TRAMPOLINE && depth == STACK_SLOT_SIZE;
    walk->return_copy = copies_return ? instruction->registers[0] : NO_REGISTER;
    walk->unsaved &= ~instruction->written;
    return true;
}

static void describe_changes(struct walk *walk, uint32_t offset)
{
    const struct frame_state *now = &walk->state;
    const struct frame_state *then = &walk->described;
    if (now->frame_depth != then->frame_depth ||
        (!now->frame_depth && now->stack_depth != then->stack_depth))
        *ARRAY_PUSH(walk->arena, &walk->rules) =
            (struct frame_rule){offset, FRAME_DEFINE_CFA, now->frame_depth ? DWARF_RBP : DWARF_RSP,
                                now->frame_depth ? now->frame_depth : now->stack_depth};
    for (uint32_t slots = walk->used_slots; slots; slots &= slots - 1) {
        int number = __builtin_ctz(slots);
        int32_t depth = now->slot_depths[number];
        if (depth != then->slot_depths[number])
            *ARRAY_PUSH(walk->arena, &walk->rules) =
                (struct frame_rule){offset, depth ? FRAME_SAVE_REGISTER : FRAME_RESTORE_REGISTER,
                                    dwarf_register_from_machine((uint8_t)number), -depth};
    }
    walk->described = *now;
}

// Decoding is most of the cost. Marks tell where instructions start, so most can be passed over.
static uint32_t skip_plain_code(struct bytes code, code_marks *ahead, uint32_t offset)
{
    // Whatever moves rsp in a method's body has a `leave` or an `add rsp, N`, but for the pushes
    // around a checked unsigned `mul`.
    static const struct byte_pair changes[] = {
        {BYTE_PAIR(OPCODE_LEAVE, 0), BYTE_PAIR(UINT8_MAX, 0)},
        {BYTE_PAIR(OPCODE_ARITHMETIC, MODRM_ADD_TO_RSP),
         BYTE_PAIR(UINT8_MAX - OPCODE_SHORT_IMMEDIATE, UINT8_MAX)},
        {BYTE_PAIR(OPCODE_UNARY, MODRM_MULTIPLY), BYTE_PAIR(UINT8_MAX, UINT8_MAX - MODRM_REGISTER)},
    };
    while (ahead->count && ahead->items->offset < offset)
        ahead->items++, ahead->count--;
    if (!ahead->count || ahead->items->offset != offset)
        return offset;
    uint32_t change = byte_pairs_find(code, offset, changes, COUNT_OF(changes));
    if (change == code.size)
        return change;
    uint32_t passed = COUNT_LEADING(at, ahead->count, ahead->items[at].offset <= change);
    ahead->items += passed;
    ahead->count -= passed;
    return ahead->items[-1].offset;
}

void frames_describe(struct arena *arena, enum code_kind kind, code_marks marks,
                     struct record *record)
{
    struct bytes code = {(const uint8_t *)record->code_start, record->code_size};
    struct walk walk = {
        .arena = arena,
        .kind = kind,
        .state = {kind == CODE_GENERIC_TRAMPOLINE ? 2 * STACK_SLOT_SIZE : STACK_SLOT_SIZE},
        .described = {STACK_SLOT_SIZE},
        .unsaved = CALLEE_SAVED,
        .return_copy = NO_REGISTER,
    };
    describe_changes(&walk, 0);
    struct code_region *region = ARENA_NEW(arena, struct code_region, 1);
    bool has_body_begun = false;
    struct machine_instruction instruction;
    for (uint32_t offset = 0; machine_decode(code, offset, &instruction);) {
        bool may_have_changed = follow(&walk, &instruction, code.data[offset]);
        offset += instruction.size;
        uint32_t earlier_count = walk.rules.count;
        if (may_have_changed && offset < code.size)
            describe_changes(&walk, offset);
        has_body_begun |= !walk.unsaved || walk.is_in_epilogue;
        if (!has_body_begun && walk.rules.count > earlier_count)
            region->prologue_size = offset;
        if (!walk.unsaved && !walk.is_in_epilogue)
            offset = skip_plain_code(code, &marks, offset);
    }
    region->size = record->code_size;
    region->rules = walk.rules.items;
    region->rule_count = walk.rules.count;
    record->regions = region;
    record->region_count = 1;
}
