#include <ctype.h>
#include <stdlib.h>

#include "jit/attribution/machine_code.h"
#include "jit/base/memory.h"
#include "plugin/analysis/unwind/stubs.h"

enum {
    REACH = 256, // no stub starts or ends further than this from a pc in it
    PAGE_SIZE = 4096,
    SHORTEST_CALL = 2,
    LONGEST_CALL = 8,
    LONGEST_RUN = 40, // in instructions
};

// `code` is in hexadecimal, with a space between instructions. ".", "~" and "*" stand for any 1, 4
// and 8 bytes. "[N]" says that from here on the return address is N slots above rsp.
struct shape {
    const char *name;
    const char *code;
    enum stub_kind kind;
    uint16_t before; // how many bytes of varying code may precede and follow it
    uint16_t after;
};

#define PUSHES "[0]55 [1]53 [2]4157 [3]4156 [4]4155 [5]4154 "
#define POPS "[6]415c [5]415d [4]415e [3]415f [2]5b [1]5d [0]"
#define HIJACK_CALL "[13]660f7f0424 660f7f4c2410 e8~ 660f6f0424 660f6f4c2410 488d6424. "
#define ALLOCATION_START PUSHES "[6]488d6424c8 [13]488d4c2408 4889fb "
#define ALLOCATION_END                                                                             \
    "e8~ 4885c0 7410 488d642438 " POPS "c3 [13]4889df 31f6 488d642438 " POPS "e9~"

static const struct shape in_libraries[] = {
    // OnHijackTripThread, in .NET 8 and 9 and then in 10.
    {"[return through the collector]",
     "[-1]50 " PUSHES "[6]52 [7]50 [8]4889e7 488d6424d8 " HIJACK_CALL "[8]58 [7]5a " POPS "c3",
     STUB_HIJACK},
    {"[return through the collector]",
     "[-1]50 " PUSHES "[6]51 [7]52 [8]50 [9]4889e7 488d6424e0 " HIJACK_CALL
     "[9]58 [8]5a [7]59 " POPS "c3",
     STUB_HIJACK},
    // .NET 10's slow paths for a new object and a new array, which do not say that they change rbx.
    {"[allocation helper]", ALLOCATION_START "31d2 " ALLOCATION_END, STUB_SAVING},
    {"[allocation helper]", ALLOCATION_START "4889f2 4831f6 " ALLOCATION_END, STUB_SAVING},
    // CallSignalHandlerWrapper0 and 8, around the word that holds the size of their first part. The
    // fault's rsp is above the red zone, and where the return address would be.
    {"[hardware exception]", "[17]55e8~ 5dc306000000", STUB_FAULT},
    {"[hardware exception]", "[18]0600000055e8~ 5dc3", STUB_FAULT},
    {"[hardware exception]", "[18]060000000f1f400055e8~ 5dc3", STUB_FAULT},
    // ResolveWorkerChainLookupAsmStub, which is entered with two values pushed.
    {"[interface dispatch stub]",
     "[2]48c7c001000000 4c21d8 58 [1]75. 488b4018 4885c0 74. 483b10 75. 4c3b5008 75. 488d15~ "
     "48832a01 7c. 488b4010 5a [0]ffe0 [1]48c702~ 4983cb02 4989c2 5a [0]4152 [1]e9~"},
};

// The longer first, as some end like others.
static const struct shape generated[] = {
    // ResolveStub's three entries, then DispatchStub and LookupStub.
    {"[interface dispatch stub]",
     "488b07 52 [1]49ba* 488bd0 48c1e80c 4803c2 4835~ 4825~ 4a8b0410 49ba* 483b50. 75. 4c3b50. 75. "
     "488b40. 5a [0]ffe0 48b8* 8300ff 7d. 4983cb01 52 [1]49ba* 50 [2]48b8* ffe0"},
    {"[interface dispatch stub]", "48b8* 483907 90 48b8* 0f85~ ffe0"},
    {"[interface dispatch stub]", "48b8* 483907 90 48b8* 75. ffe0 48b8* ffe0"},
    {"[interface dispatch stub]", "90 48b8* 50 [1]48b8* ffe0"},
    {"[call counting stub]", "488b05~ 66ff08 7406 ff25~ ff25~"},
    {"[precode]", "ff25~ 4c8b15~ ff25~"},
    {"[precode]", "4c8b15~ ff25~"},
    {"[ReadyToRun import thunk]", "6a. [1]ff35~ [2]ff25~", .before = 3},
    {"[virtual call stub]", "488b07 488b80~ ffa0~"},
    {"[virtual call stub]", "488b07 488b80~ ff60."},
    {"[virtual call stub]", "488b07 488b40. ffa0~"},
    {"[virtual call stub]", "488b07 488b40. ff60."},
    {"[unboxing stub]", "4883c708 48b8* ffe0"},
    {"[generic lookup stub]", "4885c0 7401 c3 48be* e9~", .before = 24},
    {"[ReadyToRun helper]", "48bf* e9~"},
    {"[delegate stub]", "488bc4 4989fb", .after = 32},
    {"[jump stub]", "48b8* ffe0"},
    {"[write barrier]", "488937", .after = 200},
    // Mono's specific trampolines: a call, and then the size of the argument that follows it.
    {"[trampoline]", "e8~08"},
    {"[trampoline]", "e8~04"},
    {"[trampoline]", "49bb* 41ffd3"},
};

struct window {
    uint8_t bytes[2 * REACH]; // the pc is in the middle; what cannot be read is zero
};

static bool read_window(struct target_memory memory, uint64_t pc, struct window *window)
{
    uint64_t start = pc - REACH;
    if (memory.read(memory.context, start, window->bytes, sizeof(window->bytes)))
        return true;
    uint64_t page = pc - pc % PAGE_SIZE;
    uint64_t first = start > page ? start : page;
    uint64_t end = pc + REACH < page + PAGE_SIZE ? pc + REACH : page + PAGE_SIZE;
    *window = (struct window){0};
    return pc >= REACH &&
           memory.read(memory.context, first, window->bytes + (first - start), end - first);
}

static uint8_t digit_value(char digit)
{
    return (uint8_t)(isdigit((unsigned char)digit) ? digit - '0' : digit - 'a' + 10);
}

// Whether the shape lies at `start`, with the pc in it or in the code that may surround it.
static bool shape_matches(const struct shape *shape, const struct window *window, size_t start,
                          int32_t *depth)
{
    size_t offset = start;
    int32_t slots = 0;
    bool holds_pc = start >= REACH;
    *depth = 0;
    for (const char *next = shape->code; *next;) {
        if (*next == '[') {
            char *end;
            slots = (int32_t)strtol(next + 1, &end, 10);
            next = end + 1;
        }
        if (offset == REACH) {
            holds_pc = true;
            *depth = slots * STACK_SLOT_SIZE;
        }
        for (; *next && *next != ' '; next++) {
            if (!isxdigit((unsigned char)*next)) {
                offset += *next == '.' ? 1 : *next == '~' ? sizeof(uint32_t) : sizeof(uint64_t);
                continue;
            }
            uint8_t expected = (uint8_t)(digit_value(next[0]) << 4 | digit_value(next[1]));
            if (offset >= sizeof(window->bytes) || window->bytes[offset++] != expected)
                return false;
            next++;
        }
        next += *next == ' ';
    }
    return holds_pc || (offset <= REACH && REACH < offset + shape->after);
}

static bool find_shape(const struct shape *shapes, size_t count, const struct window *window,
                       bool (*is_wanted)(const struct shape *), struct stub *stub)
{
    for (const struct shape *shape = shapes; shape < shapes + count; shape++) {
        if (!is_wanted(shape))
            continue;
        for (size_t start = REACH + shape->before + 1; start-- > 0;) {
            *stub = (struct stub){shape->name, shape->kind};
            if (shape_matches(shape, window, start, &stub->depth))
                return true;
        }
    }
    return false;
}

// Whether the code at the pc leaves by a jump or a return without touching the stack.
static bool is_frameless(const struct window *window)
{
    struct bytes code = {window->bytes, sizeof(window->bytes)};
    struct machine_instruction instruction;
    size_t offset = REACH;
    for (int count = 0; count < LONGEST_RUN && machine_decode(code, offset, &instruction);
         count++) {
        if (instruction.operation == MACHINE_JUMP || instruction.operation == MACHINE_RETURN)
            return true;
        if (instruction.operation == MACHINE_CALL || instruction.operation == MACHINE_TRAP ||
            instruction.written & (1 << RSP | 1 << RBP) ||
            (instruction.memory_size && instruction.base == RBP))
            return false;
        offset += instruction.size;
    }
    return false;
}

bool is_return_address(struct target_memory memory, uint64_t address)
{
    uint8_t code[LONGEST_CALL];
    if (!memory.read(memory.context, address - sizeof(code), code, sizeof(code)))
        return false;
    for (size_t size = SHORTEST_CALL; size <= sizeof(code); size++) {
        struct machine_instruction instruction;
        if (machine_decode((struct bytes){code, sizeof(code)}, sizeof(code) - size, &instruction) &&
            instruction.operation == MACHINE_CALL && instruction.size == size)
            return true;
    }
    return false;
}

static bool is_whole(const struct shape *shape)
{
    return shape->after == 0;
}

static bool is_opening(const struct shape *shape)
{
    return shape->after > 0;
}

bool stub_find(struct target_memory memory, uint64_t pc, bool is_in_library, struct stub *stub)
{
    struct window window;
    if (!read_window(memory, pc, &window))
        return false;
    if (is_in_library)
        return find_shape(in_libraries, COUNT_OF(in_libraries), &window, is_whole, stub);
    if (find_shape(generated, COUNT_OF(generated), &window, is_whole, stub))
        return true;
    if (!is_frameless(&window))
        return false;
    if (find_shape(generated, COUNT_OF(generated), &window, is_opening, stub))
        return true;
    *stub = (struct stub){"[runtime stub]"};
    return !is_return_address(memory, pc);
}

bool stub_returns_from_signal(struct target_memory memory, uint64_t pc)
{
    // mov rax, SYS_rt_sigreturn; syscall
    static const uint8_t expected[] = {0x48, 0xC7, 0xC0, 0x0F, 0x00, 0x00, 0x00, 0x0F, 0x05};
    uint8_t code[sizeof(expected)];
    return memory.read(memory.context, pc, code, sizeof(code)) &&
           memcmp(code, expected, sizeof(code)) == 0;
}
