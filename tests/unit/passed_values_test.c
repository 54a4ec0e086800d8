// Random code runs on the processor itself, which is the truth for what it passes to a call.
#include "plugin/analysis/passed_values.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "jit/base/memory.h"
#include "jit/base/writer.h"
#include "plugin/analysis/straight_run.h"
#include "tests/unit/bytes.h"
#include "tests/unit/unit.h"

enum {
    PAGE_SIZE = 4096,
    PROGRAM_COUNT = 3000,
    OPERATION_COUNT = 14,
    REX = 0x40,
    REX_WIDE = 0x48,
    BY_REGISTER = 0xc0,
    BY_DISPLACEMENT = 0x40,
};

static struct {
    struct record record;
    uint32_t call_offset;
    uint64_t registers[REGISTER_COUNT];
    unsigned found_count;
} trial;

static bool read_own_memory(void *context, uint64_t address, void *bytes, size_t size)
{
    (void)context;
    memcpy(bytes, (const void *)address, size);
    return true;
}

// Runs while the frame of the random code is on the stack.
static void check_call(void)
{
    AUTO_ARENA struct arena arena = {0};
    struct target_memory memory = {.read = read_own_memory};
    struct check_clues clues = {.known = 1 << RBX | 1 << RBP | 1 << R14 | 1 << R15};
    memcpy(clues.registers, trial.registers, sizeof(clues.registers));
    struct passed_values passed =
        passed_values_find(&arena, memory, &trial.record, trial.call_offset, &clues);
    for (unsigned index = 0; index < ARGUMENT_REGISTER_COUNT; index++) {
        if (!(passed.known >> index & 1))
            continue;
        CU_ASSERT_EQUAL(passed.values[index], (uint32_t)trial.registers[argument_register(index)]);
        trial.found_count++;
    }

    struct code_listing listing;
    CU_ASSERT_FATAL(code_listing_read(&arena, memory, &trial.record, &listing));
    struct straight_run run = {.registers = clues.registers,
                               .known = clues.known,
                               .memory = memory,
                               .is_memory_untouched = true};
    straight_run_end_at(&run, code_listing_at(&listing, trial.call_offset));
    struct run_state state;
    CU_ASSERT_FATAL(straight_run_follow(&run, &state));
    for (unsigned number = RCX; number < REGISTER_COUNT; number++) {
        struct known_bits bits = state.registers[number];
        CU_ASSERT_EQUAL((bits.value ^ (uint32_t)trial.registers[number]) & bits.mask, 0);
    }
}

static void emit(struct writer *code, struct bytes bytes)
{
    writer_bytes(code, bytes.data, bytes.size);
}

static void emit_with(struct writer *code, uint8_t rex, struct bytes opcode, uint8_t mode,
                      uint8_t first, uint8_t second)
{
    writer_u8(code, rex | (first >> 3) << 2 | second >> 3);
    emit(code, opcode);
    writer_u8(code, mode | (first & 7) << 3 | (second & 7));
}

static void emit_operation(struct writer *code, unsigned *seed)
{
    static const uint8_t registers[] = {RBX, R14, R15, RDI, RSI, RCX};
    static const uint8_t on_two[] = {0x8b, 0x8b, 0x03, 0x2b,
                                     0x23, 0x33, 0x0b}; // mov add sub and xor or
    uint8_t first = registers[rand_r(seed) % COUNT_OF(registers)];
    uint8_t second = registers[rand_r(seed) % COUNT_OF(registers)];
    uint8_t slot = (uint8_t)(-0x20 - 4 * (rand_r(seed) % 3));
    uint8_t small = (uint8_t)rand_r(seed);
    switch (rand_r(seed) % 8) {
    case 0: // any arithmetic with a constant
        emit_with(code, REX, BYTES(0x83), BY_REGISTER, rand_r(seed) % 8, first);
        writer_u8(code, small);
        break;
    case 1: // inc or dec
        emit_with(code, REX, BYTES(0xff), BY_REGISTER, small % 2, first);
        break;
    case 2: // movzx or movsx
        emit_with(code, REX, BYTES(0x0f, small % 2 ? 0xb6 : 0xbe), BY_REGISTER, first, second);
        break;
    case 3: // lea
        emit_with(code, REX, BYTES(0x8d), BY_DISPLACEMENT, first, second);
        writer_u8(code, small);
        break;
    case 4: // a store or a load, of one slot or two
        emit_with(code, small % 8 ? REX : REX_WIDE, BYTES(small % 3 ? 0x8b : 0x89), BY_DISPLACEMENT,
                  first, RBP);
        writer_u8(code, slot);
        break;
    default:
        emit_with(code, REX, BYTES(on_two[small % COUNT_OF(on_two)]), BY_REGISTER, first, second);
    }
}

static void emit_program(struct writer *code, unsigned *seed)
{
    // push rbp, rbx, r14 and r15; sub rsp, 0x28; lea rbp, [rsp + 0x40]
    emit(code, BYTES(0x55, 0x53, 0x41, 0x56, 0x41, 0x57, 0x48, 0x83, 0xec, 0x28, 0x48, 0x8d, 0x6c,
                     0x24, 0x40));
    for (int count = 0; count < OPERATION_COUNT; count++) {
        bool may_skip = rand_r(seed) % 6 == 0;
        if (may_skip)
            emit(code, BYTES(0x70 + rand_r(seed) % CONDITION_COUNT, 0));
        size_t start = code->size;
        emit_operation(code, seed);
        if (may_skip)
            code->data[start - 1] = (uint8_t)(code->size - start);
    }
    trial.call_offset = (uint32_t)code->size;
    // A call of what follows the epilogue
    emit(code, BYTES(0xe8, 11, 0, 0, 0, 0x48, 0x83, 0xc4, 0x28, 0x41, 0x5f, 0x41, 0x5e, 0x5b, 0x5d,
                     0xc3));
    trial.record.code_size = (uint32_t)code->size;

    emit(code, BYTES(0x48, 0xb8)); // mov rax
    writer_u64(code, (uintptr_t)trial.registers);
    for (unsigned number = RCX; number < REGISTER_COUNT; number++) {
        emit_with(code, REX_WIDE, BYTES(0x89), BY_DISPLACEMENT, (uint8_t)number, RAX);
        writer_u8(code, (uint8_t)(number * sizeof(uint64_t)));
    }
    emit(code, BYTES(0x48, 0xb8));
    writer_u64(code, (uintptr_t)check_call);
    emit(code, BYTES(0xff, 0xe0)); // jmp rax
}

TEST(what_is_known_of_a_calls_arguments_is_what_the_processor_passed)
{
    void *page = mmap(NULL, PAGE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CU_ASSERT_FATAL(page != MAP_FAILED);
    trial.record.code_start = (uintptr_t)page;
    unsigned seed = 1;
    for (int count = 0; count < PROGRAM_COUNT; count++) {
        AUTO_WRITER struct writer code = {0};
        emit_program(&code, &seed);
        memcpy(page, code.data, code.size);
        int input = rand_r(&seed);
        ((void (*)(int, int, int, int))page)(input, ~input, 0, input * (count % 2));
    }
    munmap(page, PAGE_SIZE);
    CU_ASSERT(trial.found_count > PROGRAM_COUNT / 4);
}
