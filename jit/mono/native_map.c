#include "jit/mono/native_map.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "jit/attribution/machine_code.h"

enum {
    // Mono searches its table from the start at each question, so the time is quadratic.
    LARGEST_CODE_TO_ASK_ABOUT = 64 * 1024,
    MARKS_THAT_PROVE = 32,
    // The header of a MonoSeqPointInfo is a number: these flags, and above them the table's size.
    TABLE_HAS_DEBUG_DATA = 1,
    TABLE_FOLLOWS_HEADER = 2, // otherwise its address does
    TABLE_FLAG_BITS = 2,
    LONGEST_HEADER = 4,
    LARGEST_TABLE = 1 << 24,
};

static atomic_uint marks_confirmed;
static atomic_bool is_disproven;

static void mark(struct arena *arena, code_marks *marks, uint32_t offset, uint32_t il_offset)
{
    if (marks->count && marks->items[marks->count - 1].offset == offset)
        marks->count--;
    if (il_offset != (marks->count ? marks->items[marks->count - 1].il_offset : NO_IL_OFFSET))
        *ARRAY_PUSH(arena, marks) = (struct code_mark){offset, 0, il_offset};
}

// Mono's tables are open only with its debug support on, which would change the program's own stack
// traces. The line of such a trace is always to be had: "at Type.Name (int) [0x0001c] in ...".
static uint32_t il_offset_at(MonoMethod *method, uint32_t native_offset)
{
    char *line = mono_debug_print_stack_frame(method, native_offset, mono_domain_get());
    const char *found = strstr(line, ") [0x");
    uint32_t offset = found ? (uint32_t)strtoul(found + strlen(") ["), NULL, 16) : NO_IL_OFFSET;
    mono_free(line);
    return offset;
}

code_marks native_map_ask(struct arena *arena, MonoMethod *method, struct bytes code)
{
    code_marks marks = {0};
    struct machine_instruction instruction;
    for (uint32_t offset = 0;
         code.size <= LARGEST_CODE_TO_ASK_ABOUT && machine_decode(code, offset, &instruction);
         offset += instruction.size)
        mark(arena, &marks, offset, il_offset_at(method, offset));
    return marks;
}

// Mono may have freed the header, if two threads loaded the method at once.
static bool copy_table(struct arena *arena, const struct jit_info *info, struct bytes *table,
                       bool *has_debug_data)
{
    uint8_t header[LONGEST_HEADER + sizeof(void *)];
    if (!layout_try_read(info->seq_points, header, sizeof(header)))
        return false;
    struct reader reader = reader_at((struct bytes){header, sizeof(header)}, 0);
    uint64_t description = reader_uleb(&reader);
    const void *address = (const void *)reader_u64(&reader);
    size_t size = description >> TABLE_FLAG_BITS;
    if (reader.failed || description & TABLE_FOLLOWS_HEADER || size > LARGEST_TABLE)
        return false;
    void *copy = arena_allocate(arena, 1, size);
    *table = (struct bytes){copy, size};
    *has_debug_data = description & TABLE_HAS_DEBUG_DATA;
    return layout_try_read(address, copy, size);
}

static uint32_t read_zigzag(struct reader *reader)
{
    uint32_t number = (uint32_t)reader_uleb(reader);
    return number >> 1 ^ -(number & 1);
}

// A row is the change in the IL offset and in the native one. Mono's search ends at the first row
// past the address, so one that goes back counts from where the rows before it had got to.
static bool decode_table(struct arena *arena, const struct jit_info *info, struct bytes code,
                         code_marks *marks)
{
    struct bytes table;
    bool has_debug_data;
    if (!copy_table(arena, info, &table, &has_debug_data) || has_debug_data)
        return false;
    struct reader reader = reader_at(table, 0);
    for (uint32_t il_offset = 0, offset = 0, furthest = 0; reader_remaining(&reader);) {
        il_offset += read_zigzag(&reader);
        offset += read_zigzag(&reader);
        furthest = offset > furthest ? offset : furthest;
        if (reader.failed || furthest > code.size)
            return false;
        if (furthest < code.size)
            mark(arena, marks, furthest, il_offset);
    }
    return true;
}

code_marks native_map_read(struct arena *arena, MonoJitInfo *info, struct bytes code)
{
    MonoMethod *method = mono_jit_info_get_method(info);
    code_marks marks = {0};
    if (is_disproven || !layout_is_proven() ||
        !decode_table(arena, (const struct jit_info *)info, code, &marks))
        return native_map_ask(arena, method, code);
    if (marks_confirmed >= MARKS_THAT_PROVE || code.size > LARGEST_CODE_TO_ASK_ABOUT)
        return marks;
    code_marks answers = native_map_ask(arena, method, code);
    if (answers.count != marks.count ||
        (marks.count &&
         memcmp(answers.items, marks.items, marks.count * sizeof(*marks.items)) != 0))
        is_disproven = true;
    marks_confirmed += marks.count;
    return answers;
}
