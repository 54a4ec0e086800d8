// precompiled_frames IMAGE...: checks the frame rules of every function of ReadyToRun images
// against a full disassembly that follows rsp, and times the search that makes such disassembly
// needless.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "jit/attribution/machine_code.h"
#include "jit/base/file.h"
#include "jit/coreclr/frames.h"
#include "jit/metadata/ready_to_run.h"
#include "plugin/analysis/unwind/frame_row.h"

static uint64_t function_count;
static uint64_t instruction_count;
static uint64_t failure_count;
static clock_t converting;

// Zero once rsp has changed by an amount that is not in the instruction.
static int64_t depth_after(const struct machine_instruction *instruction, int64_t depth)
{
    bool is_by_constant =
        instruction->registers[0] == RSP && instruction->kinds[1] == OPERAND_IMMEDIATE;
    switch (depth ? instruction->operation : MACHINE_CALL) {
    case MACHINE_PUSH:
        return depth + STACK_SLOT_SIZE;
    case MACHINE_POP:
        return depth - STACK_SLOT_SIZE;
    case MACHINE_CALL:
    case MACHINE_RETURN:
        return depth;
    case MACHINE_ADD:
        return is_by_constant ? depth - instruction->immediate : depth;
    case MACHINE_SUBTRACT:
        return is_by_constant ? depth + instruction->immediate : depth;
    default:
        return instruction->registers[0] == RSP && instruction->written & 1 << RSP ? 0 : depth;
    }
}

static bool has_right_rules(const struct record *record, struct bytes code)
{
    int64_t depth = STACK_SLOT_SIZE;
    int64_t body_depth = depth;
    struct machine_instruction instruction;
    for (uint32_t at = 0; machine_decode(code, at, &instruction); at += instruction.size) {
        instruction_count++;
        struct frame_row row;
        if (!frame_row_from_record(record, at, &row))
            return false;
        if (row.cfa.base != DWARF_RSP)
            depth = body_depth = 0;
        int64_t expected = instruction.operation == MACHINE_RETURN ? STACK_SLOT_SIZE : depth;
        if (expected && (row.cfa.base != DWARF_RSP || row.cfa.offset != expected))
            return false;
        depth = depth_after(&instruction, depth);
        if (at < record->regions->prologue_size)
            body_depth = depth;
        if (instruction.operation == MACHINE_RETURN || instruction.operation == MACHINE_JUMP)
            depth = body_depth;
    }
    return true;
}

static struct error *check_image(const char *path)
{
    struct bytes file;
    struct pe_image image;
    TRY(file_map(path, &file));
    TRY(pe_open(&image, file, PE_FLAT));
    struct bytes table = ready_section(&image, READY_FUNCTIONS);
    const struct runtime_function *rows = (const struct runtime_function *)table.data;
    size_t count = table.size / sizeof(*rows);

    // Lays out what the rows point to as the runtime would.
    AUTO_ARENA struct arena arena = {0};
    struct bytes mapped = {ARENA_NEW(&arena, uint8_t, 2 * file.size + (1 << 20)),
                           2 * file.size + (1 << 20)};
    for (uint32_t rva = 0; count && rva < mapped.size;) {
        struct bytes section = pe_bytes_at(&image, rva);
        if (section.size && section.size <= mapped.size - rva)
            memcpy((uint8_t *)mapped.data + rva, section.data, section.size);
        rva += section.size ? section.size : 1;
    }

    struct record *records = ARENA_NEW(&arena, struct record, count);
    clock_t start = clock();
    for (size_t index = 0; index < count; index++)
        TRY(coreclr_describe_functions(&arena, &records[index], mapped, &rows[index], 1));
    converting += clock() - start;
    for (size_t index = 0; index < count; index++, function_count++) {
        struct bytes code = {mapped.data + rows[index].begin, rows[index].end - rows[index].begin};
        if (!has_right_rules(&records[index], code)) {
            printf("FAILED in %s at %#" PRIx32 "\n", path, rows[index].begin);
            failure_count++;
        }
    }
    file_unmap(&file);
    return NULL;
}

int main(int count, char **paths)
{
    for (int index = 1; index < count; index++) {
        struct error *error = check_image(paths[index]);
        if (error) {
            fprintf(stderr, "%s: %s\n", paths[index], error->message);
            return EXIT_FAILURE;
        }
    }
    printf("{\"functions\":%" PRIu64 ",\"instructions\":%" PRIu64 ",\"failures\":%" PRIu64
           ",\"microseconds_a_function\":%.2f}\n",
           function_count, instruction_count, failure_count,
           1e6 * (double)converting / CLOCKS_PER_SEC / (double)function_count);
    return EXIT_SUCCESS;
}
