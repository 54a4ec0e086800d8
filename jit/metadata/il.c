#include "jit/metadata/il.h"

#include "jit/base/memory.h"

enum operand {
    OPERAND_NONE,
    OPERAND_IMPLIED, // by the opcode of a short form
    OPERAND_INT8,
    OPERAND_INT32,
    OPERAND_INT64,
    OPERAND_FLOAT32,
    OPERAND_FLOAT64,
    OPERAND_TOKEN,
    OPERAND_INDEX8,
    OPERAND_INDEX16,
    OPERAND_TARGET8,
    OPERAND_TARGET32,
    OPERAND_SWITCH,
};

enum {
    TWO_BYTE_BASE = 0x100,
};

static const struct opcode_description {
    const char *name;
    uint8_t operand;
    uint8_t flow;
    int8_t pops;
    int8_t pushes;
} descriptions[] = {
#define IL_OPCODE(identifier, code, name, operand, flow, pops, pushes)                             \
    [code] = {name, OPERAND_##operand, IL_FLOW_##flow, pops, pushes},
#include "jit/metadata/il_opcodes.def"
#undef IL_OPCODE
};

// Runs of opcodes. Along a run, an implied operand counts up; otherwise the long opcode does.
#define RUN(first, last, ...) [(first)...(last)] = {first, __VA_ARGS__}
static const struct short_form {
    uint8_t first;
    uint16_t long_opcode;
    uint8_t operand;
    int8_t first_value;
} short_forms[] = {
    RUN(0x02, 0x05, IL_LDARG, OPERAND_IMPLIED, 0),   RUN(0x06, 0x09, IL_LDLOC, OPERAND_IMPLIED, 0),
    RUN(0x0a, 0x0d, IL_STLOC, OPERAND_IMPLIED, 0),   RUN(0x0e, 0x13, IL_LDARG, OPERAND_INDEX8, 0),
    RUN(0x15, 0x1e, IL_LDC_I4, OPERAND_IMPLIED, -1), RUN(0x1f, 0x1f, IL_LDC_I4, OPERAND_INT8, 0),
    RUN(0x2b, 0x37, IL_BR, OPERAND_TARGET8, 0),      RUN(0xde, 0xde, IL_LEAVE, OPERAND_TARGET8, 0),
};

static bool decode_opcode(uint32_t code, struct il_instruction *instruction, enum operand *operand)
{
    if (code < COUNT_OF(descriptions) && descriptions[code].name) {
        instruction->opcode = code;
        *operand = descriptions[code].operand;
        return true;
    }
    if (code >= COUNT_OF(short_forms) || !short_forms[code].first)
        return false;
    const struct short_form *form = &short_forms[code];
    uint32_t step = code - form->first;
    *operand = form->operand;
    instruction->opcode = form->long_opcode;
    if (*operand == OPERAND_IMPLIED)
        instruction->constant = form->first_value + (int64_t)step;
    else
        instruction->opcode += step;
    return true;
}

static bool set_target(const struct reader *reader, int32_t distance, uint32_t *target)
{
    int64_t position = (int64_t)reader->offset + distance;
    *target = (uint32_t)position;
    return position >= 0 && (uint64_t)position < reader->bytes.size;
}

static bool decode_switch(struct reader *reader, struct il_instruction *instruction)
{
    instruction->target_count = reader_u32(reader);
    struct bytes table = reader_bytes(reader, instruction->target_count * sizeof(int32_t));
    instruction->switch_table = table.data;
    struct reader distances = reader_at(table, 0);
    uint32_t target = 0;
    while (reader_remaining(&distances))
        if (!set_target(reader, (int32_t)reader_u32(&distances), &target))
            return false;
    return true;
}

static bool decode_operand(struct reader *reader, enum operand operand,
                           struct il_instruction *instruction)
{
    switch (operand) {
    case OPERAND_NONE:
    case OPERAND_IMPLIED:
        break;
    case OPERAND_INT8:
        instruction->constant = (int64_t)(int8_t)reader_u8(reader);
        break;
    case OPERAND_INT32:
        instruction->constant = (int32_t)reader_u32(reader);
        break;
    case OPERAND_INT64:
    case OPERAND_FLOAT64: // the same bits, through the union
        instruction->constant = (int64_t)reader_u64(reader);
        break;
    case OPERAND_FLOAT32: {
        uint32_t bits = reader_u32(reader);
        float value = 0;
        memcpy(&value, &bits, sizeof(value));
        instruction->real = value;
        break;
    }
    case OPERAND_TOKEN:
        instruction->token = reader_u32(reader);
        break;
    case OPERAND_INDEX8:
        instruction->index = reader_u8(reader);
        break;
    case OPERAND_INDEX16:
        instruction->index = reader_u16(reader);
        break;
    case OPERAND_TARGET8:
        return set_target(reader, (int8_t)reader_u8(reader), &instruction->target);
    case OPERAND_TARGET32:
        return set_target(reader, (int32_t)reader_u32(reader), &instruction->target);
    case OPERAND_SWITCH:
        return decode_switch(reader, instruction);
    }
    return true;
}

bool il_decode(struct bytes code, uint32_t offset, struct il_instruction *instruction)
{
    *instruction = (struct il_instruction){.offset = offset};
    struct reader reader = reader_at(code, offset);
    uint32_t encoded = reader_u8(&reader);
    if (encoded == IL_TWO_BYTE_LEAD)
        encoded = TWO_BYTE_BASE + reader_u8(&reader);
    enum operand operand = OPERAND_NONE;
    if (!decode_opcode(encoded, instruction, &operand) ||
        !decode_operand(&reader, operand, instruction) || reader.failed)
        return false;
    const struct opcode_description *description = &descriptions[instruction->opcode];
    instruction->flow = description->flow;
    instruction->pops = description->pops;
    instruction->pushes = description->pushes;
    instruction->size = (uint32_t)reader.offset - offset;
    return true;
}

uint32_t il_switch_target(const struct il_instruction *instruction, uint32_t index)
{
    uint32_t distance = 0;
    memcpy(&distance, instruction->switch_table + index * sizeof(distance), sizeof(distance));
    return instruction->offset + instruction->size + distance;
}

const char *il_opcode_name(enum il_opcode opcode)
{
    return descriptions[opcode].name;
}

// II.25.4.1 to II.25.4.6
enum {
    HEADER_FORMAT_MASK = 0x3,
    HEADER_TINY = 0x2,
    HEADER_FAT = 0x3,
    HEADER_MORE_SECTIONS = 0x8,
    TINY_SIZE_SHIFT = 2,
    TINY_MAX_STACK = 8,
    FAT_SIZE_SHIFT = 12,
    SECTION_EXCEPTIONS = 0x1,
    SECTION_FAT = 0x40,
    SECTION_MORE = 0x80,
    SECTION_HEADER_SIZE = 4,
    SMALL_CLAUSE_SIZE = 12,
    FAT_CLAUSE_SIZE = 24,
};

static void find_clauses(struct reader *reader, struct il_body *body)
{
    for (uint8_t kind = SECTION_MORE; (kind & SECTION_MORE) && !reader->failed;) {
        reader_bytes(reader, -reader->offset % sizeof(uint32_t));
        kind = reader_u8(reader);
        bool is_fat = kind & SECTION_FAT;
        uint32_t size = (uint32_t)reader_unsigned(reader, SECTION_HEADER_SIZE - 1);
        if (!is_fat)
            size &= UINT8_MAX;
        if (!(kind & SECTION_EXCEPTIONS)) {
            reader_bytes(reader, (size_t)size - SECTION_HEADER_SIZE);
            continue;
        }
        // Some compilers leave the section's header out of its size; the quotient suits both.
        size_t clause_size = is_fat ? FAT_CLAUSE_SIZE : SMALL_CLAUSE_SIZE;
        body->has_fat_clauses = is_fat;
        body->clause_count = (uint32_t)(size / clause_size);
        body->clauses = reader_bytes(reader, body->clause_count * clause_size);
        return;
    }
}

struct error *il_body_parse(struct bytes bytes, struct il_body *body)
{
    *body = (struct il_body){0};
    struct reader reader = reader_at(bytes, 0);
    uint8_t first = reader_u8(&reader);
    if ((first & HEADER_FORMAT_MASK) == HEADER_TINY) {
        body->max_stack = TINY_MAX_STACK;
        body->code = reader_bytes(&reader, first >> TINY_SIZE_SHIFT);
    } else if ((first & HEADER_FORMAT_MASK) == HEADER_FAT) {
        reader = reader_at(bytes, 0);
        uint16_t flags = reader_u16(&reader);
        body->max_stack = reader_u16(&reader);
        uint32_t code_size = reader_u32(&reader);
        body->locals_token = reader_u32(&reader);
        reader_bytes(&reader, (flags >> FAT_SIZE_SHIFT) * sizeof(uint32_t) - reader.offset);
        body->code = reader_bytes(&reader, code_size);
        if (flags & HEADER_MORE_SECTIONS)
            find_clauses(&reader, body);
    } else {
        return error_create("a method header starts with the unknown byte 0x%02x", first);
    }
    if (reader.failed)
        return error_create("a method body is cut short at offset %zu", reader.offset);
    return NULL;
}

struct il_clause il_body_clause(const struct il_body *body, uint32_t index)
{
    bool is_fat = body->has_fat_clauses;
    size_t offset_width = is_fat ? sizeof(uint32_t) : sizeof(uint16_t);
    size_t size_width = is_fat ? sizeof(uint32_t) : sizeof(uint8_t);
    struct reader reader =
        reader_at(body->clauses, (size_t)index * (is_fat ? FAT_CLAUSE_SIZE : SMALL_CLAUSE_SIZE));
    struct il_clause clause;
    clause.kind = (enum il_clause_kind)reader_unsigned(&reader, offset_width);
    clause.try_offset = (uint32_t)reader_unsigned(&reader, offset_width);
    clause.try_size = (uint32_t)reader_unsigned(&reader, size_width);
    clause.handler_offset = (uint32_t)reader_unsigned(&reader, offset_width);
    clause.handler_size = (uint32_t)reader_unsigned(&reader, size_width);
    clause.type_token = reader_u32(&reader);
    return clause;
}
