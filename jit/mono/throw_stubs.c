#include "jit/mono/throw_stubs.h"

#include "jit/attribution/machine_code.h"
#include "jit/base/sort.h"

// An entry is `mov esi, DISTANCE`, and then falls or jumps into the shared part. Gives the offset
// of that part, or zero if `entry` is something else.
static uint32_t find_shared_part(struct bytes code, uint32_t entry)
{
    struct machine_instruction instruction;
    if (!machine_decode(code, entry, &instruction) || instruction.operation != MACHINE_MOVE ||
        instruction.registers[0] != RSI || instruction.kinds[1] != OPERAND_IMMEDIATE)
        return 0;
    uint32_t offset = entry;
    do {
        offset += instruction.size;
        if (!machine_decode(code, offset, &instruction))
            return 0;
    } while (instruction.operation == MACHINE_NOTHING);
    if (instruction.operation == MACHINE_JUMP)
        return (uint32_t)(offset + instruction.size + instruction.immediate);
    return instruction.registers[0] == RDI ? offset : 0;
}

// The target of the next thing that looks like a long conditional jump, or zero. Other bytes do not
// happen to hold the exact distance to an entry, so there is no need to decode the whole method.
static uint32_t next_branch(struct bytes code, uint32_t *offset, uint32_t end)
{
    enum {
        OPCODE_ESCAPE = 0x0f,
        OPCODE_BRANCH = 0x80,
        CONDITION_MASK = 0x0f,
    };
    for (const uint8_t *at; *offset < end; ++*offset) {
        if (!(at = memchr(code.data + *offset, OPCODE_ESCAPE, end - *offset)))
            break;
        *offset = (uint32_t)(at - code.data);
        struct reader reader = reader_at(code, *offset + 1);
        bool is_branch = (reader_u8(&reader) & ~CONDITION_MASK) == OPCODE_BRANCH;
        uint32_t distance = reader_u32(&reader);
        if (is_branch && !reader.failed && distance < reader_remaining(&reader))
            return (uint32_t)reader.offset + distance;
    }
    return 0;
}

static int compare_marks(const void *first, const void *second)
{
    const struct code_mark *left = first;
    const struct code_mark *right = second;
    if (left->offset != right->offset)
        return left->offset < right->offset ? -1 : 1;
    if (left->node != right->node)
        return left->node < right->node ? -1 : 1;
    return (left->il_offset > right->il_offset) - (left->il_offset < right->il_offset);
}

static void sort_distinct(code_marks *marks, uint32_t first)
{
    struct code_mark *items = marks->items;
    SORT(items + first, marks->count - first, compare_marks);
    uint32_t kept = first;
    for (uint32_t index = first; index < marks->count; index++)
        if (compare_marks(&items[index], &items[kept - 1]) != 0)
            items[kept++] = items[index];
    marks->count = kept;
}

uint32_t throw_stubs_mark(struct arena *arena, struct bytes code, code_marks *marks)
{
    uint32_t body_count = marks->count;
    if (!body_count)
        return (uint32_t)code.size;
    uint32_t last_marked = marks->items[body_count - 1].offset;
    uint32_t stubs_start = (uint32_t)code.size;
    uint32_t first = 0; // the marks from `first` up to `end` are in force
    uint32_t end = 0;
    for (uint32_t offset = 0, entry; (entry = next_branch(code, &offset, stubs_start)); offset++) {
        if (entry <= last_marked)
            continue;
        uint32_t shared = find_shared_part(code, entry);
        if (shared <= last_marked)
            continue;
        for (; end < body_count && marks->items[end].offset <= offset; end++)
            if (marks->items[end].offset != marks->items[first].offset)
                first = end;
        stubs_start = entry < stubs_start ? entry : stubs_start;
        for (uint32_t index = first; index < end; index++) {
            struct code_mark check = marks->items[index];
            *ARRAY_PUSH(arena, marks) = (struct code_mark){entry, check.node, check.il_offset};
            *ARRAY_PUSH(arena, marks) = (struct code_mark){shared, check.node, check.il_offset};
        }
    }
    sort_distinct(marks, body_count);
    return stubs_start;
}
