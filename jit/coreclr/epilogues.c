#include "jit/coreclr/epilogues.h"

#include "jit/attribution/machine_code.h"
#include "jit/record/registers.h"

enum {
    REX = 0x40,
    REX_B = 0x41,
    REX_W = 0x48,
    REX_MASK = 0xF0,
    REX_W_MASK = 0xF8,
    OPCODE_POP = 0x58,
    OPCODE_ARITHMETIC_32 = 0x81,
    OPCODE_ARITHMETIC_8 = 0x83,
    OPCODE_MOVE_IMMEDIATE = 0xB8,
    OPCODE_RETURN = 0xC3,
    OPCODE_JUMP = 0xE9,
    OPCODE_INDIRECT = 0xFF,
    OPCODE_REGISTER_MASK = 0x07,
    MODRM_ADD_TO_RSP = 0xC4,
    MODRM_OPERATION_MASK = 0x38,
    MODRM_JUMP = 0x20,
    MOVE_IMMEDIATE_64_SIZE = 10,
    // A pattern of this size fits in no operand but a 64-bit constant.
    DISTINCTIVE_SIZE = 5,
};

uint32_t pop_instruction_size(uint8_t machine_register)
{
    return machine_register > OPCODE_REGISTER_MASK ? 2 : 1;
}

static void add_release(struct epilogue_search *search, uint32_t size)
{
    bool is_short = size <= INT8_MAX;
    uint8_t add[] = {REX_W, is_short ? OPCODE_ARITHMETIC_8 : OPCODE_ARITHMETIC_32,
                     MODRM_ADD_TO_RSP};
    memcpy(search->pattern, add, sizeof(add));
    memcpy(search->pattern + sizeof(add), &size, sizeof(size));
    search->release_size = sizeof(add) + (is_short ? sizeof(int8_t) : sizeof(int32_t));
}

void epilogue_search_init(struct epilogue_search *search, struct bytes code, uint32_t prologue_size,
                          const struct frame_layout *layout)
{
    *search =
        (struct epilogue_search){.code = code, .boundary = prologue_size, .next = prologue_size};
    uint32_t locals_size = layout->size - (layout->saved_count + 1) * STACK_SLOT_SIZE;
    if (locals_size > 0 && !layout->has_variable_size)
        add_release(search, locals_size);

    uint8_t *next = search->pattern + search->release_size;
    for (uint32_t index = layout->saved_count; index-- > 0;) {
        if (pop_instruction_size(layout->saved[index]) > 1)
            *next++ = REX_B;
        *next++ = OPCODE_POP | (layout->saved[index] & OPCODE_REGISTER_MASK);
    }
    search->pattern_size = (uint32_t)(next - search->pattern);
}

// The size of a ModRM byte with its SIB byte and displacement (Intel's manual, volume 2, 2.1.5).
static size_t operand_size(struct reader reader)
{
    enum {
        NO_DISPLACEMENT,
        DISPLACEMENT_8,
        DISPLACEMENT_32,
        REGISTER
    };
    enum {
        MODE_SHIFT = 6,
        HAS_SIB = 4,
        NO_BASE = 5
    };
    uint8_t modrm = reader_u8(&reader);
    uint8_t mode = modrm >> MODE_SHIFT;
    if (mode == REGISTER)
        return 1;
    bool has_sib = (modrm & OPCODE_REGISTER_MASK) == HAS_SIB;
    uint8_t base = (has_sib ? reader_u8(&reader) : modrm) & OPCODE_REGISTER_MASK;
    size_t size = has_sib ? 2 : 1;
    if (mode == DISPLACEMENT_8)
        return size + sizeof(int8_t);
    return size + (mode == DISPLACEMENT_32 || base == NO_BASE ? sizeof(int32_t) : 0);
}

// The end of the return or tail jump at `offset`, or zero if there is none.
static uint32_t end_of_exit(struct bytes code, uint32_t offset)
{
    struct reader reader = reader_at(code, offset);
    uint8_t opcode = reader_u8(&reader);
    if (opcode == REX_W && reader_remaining(&reader) > MOVE_IMMEDIATE_64_SIZE &&
        code.data[reader.offset] == OPCODE_MOVE_IMMEDIATE) {
        // IL's `jmp` loads a far address after the pops.
        reader.offset = offset + MOVE_IMMEDIATE_64_SIZE;
        opcode = reader_u8(&reader);
    }
    if (opcode == OPCODE_RETURN)
        return (uint32_t)reader.offset;
    if (opcode == OPCODE_JUMP) {
        int64_t target = (int32_t)reader_u32(&reader);
        target += (int64_t)reader.offset;
        bool leaves = target <= 0 || target >= (int64_t)code.size;
        return leaves && !reader.failed ? (uint32_t)reader.offset : 0;
    }
    if ((opcode & REX_MASK) == REX)
        opcode = reader_u8(&reader);
    if (opcode != OPCODE_INDIRECT || reader_remaining(&reader) == 0 ||
        (code.data[reader.offset] & MODRM_OPERATION_MASK) != MODRM_JUMP)
        return 0;
    reader_bytes(&reader, operand_size(reader));
    return reader.failed ? 0 : (uint32_t)reader.offset;
}

static bool may_be_in_constant(const struct epilogue_search *search, uint32_t offset)
{
    const uint8_t *code = search->code.data;
    uint32_t start = offset < search->boundary + MOVE_IMMEDIATE_64_SIZE
                         ? search->boundary
                         : offset - MOVE_IMMEDIATE_64_SIZE + 1;
    for (; start + 1 < offset; start++) {
        if ((code[start] & REX_W_MASK) == REX_W &&
            (code[start + 1] & ~OPCODE_REGISTER_MASK) == OPCODE_MOVE_IMMEDIATE)
            return true;
    }
    return false;
}

// Decoding costs a hundred times what searching does, so it is the last resort.
static bool starts_instruction(struct epilogue_search *search, uint32_t offset, uint32_t end)
{
    // No function ends with an instruction that holds a constant.
    if (end == search->code.size)
        return true;
    if (search->pattern_size >= DISTINCTIVE_SIZE && !may_be_in_constant(search, offset))
        return true;
    while (search->boundary < offset) {
        struct machine_instruction instruction;
        if (!machine_decode(search->code, search->boundary, &instruction))
            return true; // newer than the decoder; a match is far more often real than not
        search->boundary += instruction.size;
    }
    return search->boundary == offset;
}

bool epilogue_search_next(struct epilogue_search *search, struct epilogue *epilogue)
{
    struct bytes code = search->code;
    while (search->pattern_size > 0 && search->next < code.size) {
        const uint8_t *match = memmem(code.data + search->next, code.size - search->next,
                                      search->pattern, search->pattern_size);
        if (!match)
            break;
        uint32_t offset = (uint32_t)(match - code.data);
        uint32_t end = end_of_exit(code, offset + search->pattern_size);
        if (end != 0 && starts_instruction(search, offset, end)) {
            *epilogue = (struct epilogue){offset + search->release_size, end};
            search->boundary = search->next = end;
            return true;
        }
        search->next = offset + 1;
    }
    return false;
}
