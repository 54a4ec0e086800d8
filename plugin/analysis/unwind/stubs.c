#include "plugin/analysis/unwind/stubs.h"

#include "jit/base/memory.h"

enum {
    // The C library's thread control block points to a vector with two words for each library that
    // has thread-local data, after one entry for its generation. The vector's length precedes it.
    THREAD_VECTOR_OFFSET = 8,
    THREAD_VECTOR_ENTRY_SIZE = 16,
    THREAD_VECTOR_LIMIT = 64,
    THREAD_LOCAL_WORDS = 72, // CoreCLR has no more
    THREAD_OBJECT_WORDS = 256,
    MAIN_STACK_SIZE = 8 << 20,
    HANDLER_FRAME_WORDS = 32,
    SIGNAL_FRAME_WORDS = 1024,
    READ_STEP_WORDS = 8,
};

static bool read_word(struct target_memory memory, uint64_t address, uint64_t *word)
{
    return memory.read(memory.context, address, word, sizeof(*word));
}

// Returns how many could be read: a guess at an object's size may run past its mapping.
static size_t read_words(struct target_memory memory, uint64_t address, uint64_t *words,
                         size_t count)
{
    uint64_t first;
    if (address == 0 || address % sizeof(*words) != 0 || !read_word(memory, address, &first))
        return 0;
    if (memory.read(memory.context, address, words, count * sizeof(*words)))
        return count;
    size_t done = 0;
    while (done + READ_STEP_WORDS <= count &&
           memory.read(memory.context, address + done * sizeof(*words), words + done,
                       READ_STEP_WORDS * sizeof(*words)))
        done += READ_STEP_WORDS;
    return done;
}

// CoreCLR's Thread has m_pvHJRetAddr, the true return address, and then m_ppvHJRetAddrPtr, the slot
// from which it was taken. Their offsets vary from build to build.
static uint64_t find_in_thread_object(struct target_memory memory, uint64_t object, uint64_t slot,
                                      uint32_t *offset)
{
    uint64_t words[THREAD_OBJECT_WORDS];
    size_t count = read_words(memory, object, words, COUNT_OF(words));
    for (size_t index = 1; index < count; index++) {
        *offset = (uint32_t)((index - 1) * sizeof(*words));
        if (words[index] == slot && is_return_address(memory, words[index - 1]))
            return words[index - 1];
    }
    return 0;
}

// The Thread is among what the thread's local variables point to, and is not on its stack.
static uint64_t find_hijacked_address(struct target_memory memory, struct hijack_source hijack,
                                      uint64_t slot)
{
    uint64_t thread_pointer = hijack.thread_pointer;
    uint64_t vector;
    uint64_t length;
    if (!read_word(memory, thread_pointer + THREAD_VECTOR_OFFSET, &vector) ||
        !read_word(memory, vector - THREAD_VECTOR_ENTRY_SIZE, &length))
        return 0;
    uint64_t stack_top = slot < thread_pointer ? thread_pointer : slot + MAIN_STACK_SIZE;
    for (uint64_t library = 1; library <= length && library <= THREAD_VECTOR_LIMIT; library++) {
        uint64_t block = 0;
        uint64_t locals[THREAD_LOCAL_WORDS];
        read_word(memory, vector + library * THREAD_VECTOR_ENTRY_SIZE, &block);
        size_t count = read_words(memory, block, locals, COUNT_OF(locals));
        for (size_t index = 0; index < count; index++) {
            bool is_on_stack = locals[index] >= slot && locals[index] < stack_top;
            uint32_t field;
            uint64_t address =
                is_on_stack ? 0 : find_in_thread_object(memory, locals[index], slot, &field);
            if (!address)
                continue;
            uint32_t path[] = {THREAD_VECTOR_OFFSET, (uint32_t)library * THREAD_VECTOR_ENTRY_SIZE,
                               (uint32_t)(index * sizeof(*locals)), field};
            if (hijack.probe_path)
                memcpy(hijack.probe_path, path, sizeof(path));
            return address;
        }
    }
    return 0;
}

static bool restore_pushed(struct target_memory memory, uint64_t slot, uint64_t *registers)
{
    static const uint8_t pushed[] = {DWARF_RBP, DWARF_RBX, DWARF_R15,
                                     DWARF_R14, DWARF_R13, DWARF_R12};
    for (size_t index = 0; index < COUNT_OF(pushed); index++) {
        uint64_t address = slot - (index + 1) * STACK_SLOT_SIZE;
        if (address >= registers[DWARF_RSP] &&
            !read_word(memory, address, &registers[pushed[index]]))
            return false;
    }
    return true;
}

static bool unwind_hijack(struct target_memory memory, struct hijack_source hijack, uint64_t slot,
                          uint64_t *registers)
{
    if (hijack.probed && hijack.probed[1] == slot) {
        registers[DWARF_RIP] = hijack.probed[0];
        return true;
    }
    // What a thread that has run on holds now shows the way, but may be from a later hijack.
    uint64_t address = find_hijacked_address(memory, hijack, slot);
    registers[DWARF_RIP] = hijack.probed ? 0 : address;
    // The routine soon puts the true address back into the slot.
    return registers[DWARF_RIP] ||
           (slot > registers[DWARF_RSP] && read_word(memory, slot, &registers[DWARF_RIP]) &&
            is_return_address(memory, registers[DWARF_RIP]));
}

static bool unwind_leaf(struct target_memory memory, uint64_t slot, uint64_t *pc)
{
    struct stub caller;
    return read_word(memory, slot, pc) &&
           (is_return_address(memory, *pc) ||
            (stub_find(memory, *pc, true, &caller) && caller.kind == STUB_HIJACK));
}

bool stub_unwind(struct target_memory memory, struct hijack_source hijack, const struct stub *stub,
                 struct machine_frame *frame)
{
    uint64_t *registers = frame->registers;
    uint64_t slot = registers[DWARF_RSP] + (uint64_t)(int64_t)stub->depth;
    if ((stub->kind == STUB_SAVING || stub->kind == STUB_HIJACK) &&
        !restore_pushed(memory, slot, registers))
        return false;
    bool found;
    if (stub->kind == STUB_HIJACK)
        found = unwind_hijack(memory, hijack, slot, registers);
    else if (stub->kind == STUB_FAULT)
        found = read_word(memory, registers[DWARF_RSP], &registers[DWARF_RBP]) &&
                read_word(memory, registers[DWARF_RSP] + STACK_SLOT_SIZE, &registers[DWARF_RIP]);
    else
        found = unwind_leaf(memory, slot, &registers[DWARF_RIP]);
    registers[DWARF_RSP] = slot + STACK_SLOT_SIZE;
    frame->is_interrupted = stub->kind == STUB_FAULT;
    return found;
}

// The runtime's handler has left a pointer to one of its own locals just below the forged frame,
// and the kernel's frame is just above those. After a stack overflow the forged frame is on a stack
// of its own, so it does not tell the fault's rsp.
uint64_t stub_find_signal_context(struct target_memory memory, uint64_t stub_stack_pointer,
                                  const struct machine_frame *faulting)
{
    enum {
        FIRST = offsetof(ucontext_t, uc_mcontext.gregs) / sizeof(uint64_t)
    };
    uint64_t pointers[HANDLER_FRAME_WORDS];
    size_t pointer_count =
        read_words(memory, stub_stack_pointer - sizeof(pointers), pointers, COUNT_OF(pointers));
    while (pointer_count-- > 0) {
        uint64_t words[SIGNAL_FRAME_WORDS];
        size_t count = read_words(memory, pointers[pointer_count], words, COUNT_OF(words));
        for (size_t index = 1; index + FIRST + REG_RIP < count; index++) {
            const uint64_t *saved = &words[index + FIRST];
            if (saved[REG_RIP] == faulting->registers[DWARF_RIP] &&
                saved[REG_RBP] == faulting->registers[DWARF_RBP] &&
                stub_returns_from_signal(memory, words[index - 1]))
                return pointers[pointer_count] + index * sizeof(uint64_t);
        }
    }
    return 0;
}
