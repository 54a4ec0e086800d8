// Capstone takes about a microsecond an instruction, which would double the library's cost. A JIT
// uses few forms, though, so each form is decoded once and later instructions only read their
// displacement and immediate.
#include "jit/attribution/machine_code.h"

#include <capstone/capstone.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

#include "jit/attribution/capstone_memory.h"
#include "jit/base/map.h"

enum {
    LONGEST_HEAD = 7,
    WINDOW_SIZE = 24, // a word can be loaded at any byte of an instruction
    REX = 0x40,
    REX_MASK = 0xf0,
    FORM_SLOTS = 1 << 14,
    MOST_FORMS = FORM_SLOTS / 4 * 3,
};

// An instruction without its displacement and immediate. The rest, its head, is a prefix code.
struct form {
    uint64_t key;
    // Its immediate and displacement hold the sizes of those fields.
    struct machine_instruction instruction;
};

// The JIT has emptied the caches by the time it returns. In the order of their first use, the
// common forms share a few pages.
static _Alignas(sizeof(struct form)) struct form forms[MOST_FORMS];
static uint16_t form_count;
static _Atomic uint16_t form_numbers[FORM_SLOTS]; // a hash table; they count from 1

// By first byte after any REX prefix, a bit for each size that a head has had. It spares probes.
static _Atomic uint8_t head_sizes[2][UINT8_MAX + 1];

// Capstone 4 builds tables on first use without a lock, so one handle serves all threads.
static pthread_mutex_t capstone_lock = PTHREAD_MUTEX_INITIALIZER;
static csh capstone;
static cs_insn *capstone_instruction;

static uint8_t general_register(unsigned name)
{
    static const uint8_t names[][5] = {
        {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
        {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
        {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
        {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
        {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL, X86_REG_SPL},
        {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL, X86_REG_BPL},
        {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL, X86_REG_SIL},
        {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL, X86_REG_DIL},
    };
    static const unsigned numbered[] = {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B};
    if (name == X86_REG_RIP)
        return RIP;
    for (size_t width = 0; width < sizeof(numbered) / sizeof(*numbered); width++) {
        if (name >= numbered[width] && name <= numbered[width] + (R15 - R8))
            return (uint8_t)(R8 + name - numbered[width]);
    }
    for (unsigned number = RAX; number < R8; number++) {
        if (name <= UINT8_MAX && memchr(names[number], (int)name, sizeof(names[number])))
            return (uint8_t)number;
    }
    return NO_REGISTER;
}

static enum machine_operation operation_of(const cs_insn *decoded)
{
    switch (decoded->id) {
    case X86_INS_MOV:
    case X86_INS_MOVABS:
    case X86_INS_MOVSXD:
    case X86_INS_MOVSX:
    case X86_INS_MOVZX:
        return MACHINE_MOVE;
    case X86_INS_LEA:
        return MACHINE_LOAD_ADDRESS;
    case X86_INS_ADD:
        return MACHINE_ADD;
    case X86_INS_SUB:
        return MACHINE_SUBTRACT;
    case X86_INS_INC:
        return MACHINE_INCREMENT;
    case X86_INS_DEC:
        return MACHINE_DECREMENT;
    case X86_INS_AND:
        return MACHINE_AND;
    case X86_INS_XOR:
        return MACHINE_XOR;
    case X86_INS_CMP:
    case X86_INS_TEST:
        return MACHINE_COMPARE;
    case X86_INS_DIV:
    case X86_INS_IDIV:
        return MACHINE_DIVIDE;
    case X86_INS_PUSH:
        return MACHINE_PUSH;
    case X86_INS_POP:
        return MACHINE_POP;
    case X86_INS_NOP:
    case X86_INS_VZEROUPPER:
    case X86_INS_PREFETCHNTA:
    case X86_INS_PREFETCHT0:
    case X86_INS_PREFETCHT1:
    case X86_INS_PREFETCHT2:
        return MACHINE_NOTHING;
    case X86_INS_CALL:
        return MACHINE_CALL;
    case X86_INS_JMP:
        return MACHINE_JUMP;
    case X86_INS_RET:
        return MACHINE_RETURN;
    case X86_INS_INT3:
    case X86_INS_UD2:
        return MACHINE_TRAP;
    default:
        return cs_insn_group(capstone, decoded, CS_GRP_JUMP) ? MACHINE_BRANCH : MACHINE_OTHER;
    }
}

static void take_operand(const cs_x86_op *operand, unsigned position,
                         struct machine_instruction *instruction)
{
    enum operand_kind kind = OPERAND_OTHER;
    uint8_t number = operand->type == X86_OP_REG ? general_register(operand->reg) : NO_REGISTER;
    if (number != NO_REGISTER) {
        kind = OPERAND_REGISTER;
    } else if (operand->type == X86_OP_IMM) {
        kind = OPERAND_IMMEDIATE;
    } else if (operand->type == X86_OP_MEM) {
        kind = OPERAND_MEMORY;
        instruction->base = general_register(operand->mem.base);
        instruction->index = general_register(operand->mem.index);
        instruction->displacement = (int32_t)operand->mem.disp;
        instruction->memory_size = operand->size ? operand->size : 1;
    }
    if (position < sizeof(instruction->kinds)) {
        instruction->kinds[position] = kind;
        instruction->registers[position] = number;
    }
}

static uint16_t written_registers(const cs_insn *decoded)
{
    cs_regs read;
    cs_regs written;
    uint8_t read_count;
    uint8_t written_count;
    if (cs_regs_access(capstone, decoded, read, &read_count, written, &written_count) != CS_ERR_OK)
        return UINT16_MAX;
    unsigned mask = 0;
    for (uint8_t index = 0; index < written_count; index++)
        mask |= 1U << general_register(written[index]);
    // Capstone 4 lists neither of these.
    if (decoded->id == X86_INS_CMPXCHG)
        mask |= 1U << RAX;
    if (decoded->id == X86_INS_MULX)
        mask |= 1U << general_register(decoded->detail->x86.operands[1].reg);
    return (uint16_t)mask;
}

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof(word));
    return word;
}

static int64_t signed_field(const uint8_t *bytes, size_t size)
{
    unsigned unused = -(size * CHAR_BIT) % (sizeof(uint64_t) * CHAR_BIT);
    return ((int64_t)(word_at(bytes) << unused) >> unused) & -(int64_t)(size != 0);
}

static uint64_t key_of_head(const uint8_t *bytes, unsigned size)
{
    uint64_t end = UINT64_C(1) << size * CHAR_BIT;
    return end | (word_at(bytes) & (end - 1));
}

// Without such a form, `slot` is the empty one where it belongs.
static const struct form *find_form(uint64_t key, size_t *slot)
{
    for (*slot = map_scatter(key, FORM_SLOTS);; *slot = (*slot + 1) % FORM_SLOTS) {
        uint16_t number = atomic_load_explicit(&form_numbers[*slot], memory_order_acquire);
        if (!number)
            return NULL;
        if (forms[number - 1].key == key)
            return &forms[number - 1];
    }
}

static _Atomic uint8_t *head_sizes_of(const uint8_t *bytes)
{
    bool has_rex = (bytes[0] & REX_MASK) == REX;
    return &head_sizes[has_rex][bytes[has_rex]];
}

static void remember_form(const uint8_t *bytes, const cs_x86_encoding *encoding,
                          const struct machine_instruction *instruction)
{
    uint8_t immediate_at = encoding->imm_offset ? encoding->imm_offset : instruction->size;
    uint8_t head_size = encoding->disp_offset ? encoding->disp_offset : immediate_at;
    uint8_t displacement_size = immediate_at - head_size;
    // A scaled EVEX displacement cannot be read off the bytes.
    if (head_size > LONGEST_HEAD || form_count == MOST_FORMS ||
        (displacement_size == 1 && bytes[0] == 0x62) ||
        signed_field(bytes + head_size, displacement_size) != instruction->displacement)
        return;
    uint64_t key = key_of_head(bytes, head_size);
    size_t slot;
    if (find_form(key, &slot))
        return;
    struct form *form = &forms[form_count++];
    *form = (struct form){key, *instruction};
    form->instruction.displacement = displacement_size;
    form->instruction.immediate = instruction->size - immediate_at;
    atomic_fetch_or(head_sizes_of(bytes), 1U << head_size);
    atomic_store_explicit(&form_numbers[slot], form_count, memory_order_release);
}

static bool decode_with_capstone(const uint8_t *bytes, size_t size,
                                 struct machine_instruction *instruction)
{
    if (!capstone)
        capstone_reserve_memory();
    if (!capstone && cs_open(CS_ARCH_X86, CS_MODE_64, &capstone) == CS_ERR_OK)
        cs_option(capstone, CS_OPT_DETAIL, CS_OPT_ON);
    if (capstone && !capstone_instruction)
        capstone_instruction = cs_malloc(capstone);
    uint64_t address = 0;
    cs_insn *decoded = capstone_instruction;
    const uint8_t *next = bytes;
    if (!decoded || !cs_disasm_iter(capstone, &next, &size, &address, decoded))
        return false;

    const cs_x86 *detail = &decoded->detail->x86;
    instruction->size = (uint8_t)decoded->size;
    instruction->operation = operation_of(decoded);
    instruction->written = written_registers(decoded);
    instruction->width = detail->op_count ? detail->operands[0].size : 0;
    instruction->extends = decoded->id == X86_INS_MOVSXD || decoded->id == X86_INS_MOVSX ||
                           decoded->id == X86_INS_MOVZX;
    for (unsigned position = 0; position < detail->op_count; position++)
        take_operand(&detail->operands[position], position, instruction);
    if (detail->encoding.imm_offset)
        instruction->immediate = signed_field(bytes + detail->encoding.imm_offset,
                                              decoded->size - detail->encoding.imm_offset);
    remember_form(bytes, &detail->encoding, instruction);
    return true;
}

static bool vector_opcode_has_immediate(uint8_t map, uint8_t opcode)
{
    enum {
        MAP_0F = 1,
        MAP_0F3A = 3,
    };
    static const uint8_t in_map_0f[] = {0x70, 0x71, 0x72, 0x73, 0xc2, 0xc4, 0xc5, 0xc6};
    return map == MAP_0F3A || (map == MAP_0F && memchr(in_map_0f, opcode, sizeof(in_map_0f)));
}

// The JIT emits VEX and EVEX instructions that are newer than Capstone. Their size still follows
// from the encoding (Intel SDM volume 2, sections 2.1, 2.3 and 2.7).
static bool measure_vector_instruction(struct reader reader,
                                       struct machine_instruction *instruction)
{
    enum {
        VEX_SHORT = 0xc5,
        VEX_LONG = 0xc4,
        EVEX = 0x62,
        MODE_REGISTER = 3,
    };
    size_t start = reader.offset;
    uint8_t prefix = reader_u8(&reader);
    if (prefix != VEX_SHORT && prefix != VEX_LONG && prefix != EVEX)
        return false;
    uint8_t first = reader_u8(&reader);
    reader_bytes(&reader, prefix == VEX_SHORT ? 0 : prefix == VEX_LONG ? 1 : 2);
    uint8_t opcode = reader_u8(&reader);
    uint8_t modrm = reader_u8(&reader);
    unsigned mode = modrm >> 6;
    unsigned base = modrm & 7;
    if (mode != MODE_REGISTER && base == RSP)
        base = reader_u8(&reader) & 7;
    reader_bytes(&reader, mode == 1 ? 1 : mode == 2 || (mode == 0 && base == RBP) ? 4 : 0);
    reader_bytes(&reader, vector_opcode_has_immediate(prefix == VEX_SHORT ? 1 : first & 7, opcode));
    instruction->size = (uint8_t)(reader.offset - start);
    instruction->written = UINT16_MAX & ~(1U << RSP | 1U << RBP);
    return !reader.failed;
}

__attribute__((noinline)) static bool decode_new_form(const uint8_t *bytes, size_t size,
                                                      struct machine_instruction *instruction)
{
    *instruction = (struct machine_instruction){
        .registers = {NO_REGISTER, NO_REGISTER}, .base = NO_REGISTER, .index = NO_REGISTER};
    pthread_mutex_lock(&capstone_lock);
    bool decoded = decode_with_capstone(bytes, size, instruction);
    pthread_mutex_unlock(&capstone_lock);
    return decoded ||
           measure_vector_instruction(reader_at((struct bytes){bytes, size}, 0), instruction);
}

// A whole window can be read at `bytes`, though only `size` of them are code.
static inline bool decode(const uint8_t *bytes, size_t size,
                          struct machine_instruction *instruction)
{
    unsigned sizes = atomic_load_explicit(head_sizes_of(bytes), memory_order_relaxed);
    for (; sizes; sizes &= sizes - 1) {
        unsigned head_size = (unsigned)__builtin_ctz(sizes);
        size_t slot;
        const struct form *known = find_form(key_of_head(bytes, head_size), &slot);
        if (!known)
            continue;
        const struct machine_instruction *form = &known->instruction;
        *instruction = *form;
        instruction->displacement =
            (int32_t)signed_field(bytes + head_size, (size_t)form->displacement);
        instruction->immediate =
            signed_field(bytes + head_size + form->displacement, (size_t)form->immediate);
        return form->size <= size;
    }
    return decode_new_form(bytes, size, instruction);
}

__attribute__((noinline)) static bool decode_near_end(const uint8_t *bytes, size_t size,
                                                      struct machine_instruction *instruction)
{
    uint8_t window[WINDOW_SIZE] = {0};
    return decode(memcpy(window, bytes, size), size, instruction);
}

bool machine_decode(struct bytes code, size_t offset, struct machine_instruction *instruction)
{
    if (offset >= code.size)
        return false;
    size_t size = code.size - offset;
    return size < WINDOW_SIZE ? decode_near_end(code.data + offset, size, instruction)
                              : decode(code.data + offset, size, instruction);
}
