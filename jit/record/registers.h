// The registers of x86-64, by the numbers that the System V ABI gives them in DWARF.
#pragma once

#include <stdint.h>
#include <sys/ucontext.h>

enum dwarf_register {
    DWARF_RAX,
    DWARF_RDX,
    DWARF_RCX,
    DWARF_RBX,
    DWARF_RSI,
    DWARF_RDI,
    DWARF_RBP,
    DWARF_RSP,
    DWARF_R8,
    DWARF_R9,
    DWARF_R10,
    DWARF_R11,
    DWARF_R12,
    DWARF_R13,
    DWARF_R14,
    DWARF_R15,
    DWARF_RIP,
    DWARF_REGISTER_COUNT,
};

enum {
    STACK_SLOT_SIZE = 8,
    RED_ZONE_SIZE = 128, // below rsp, and left alone by signal handlers
};

// Instructions number the first eight registers in another order.
static inline uint8_t dwarf_register_from_machine(uint8_t number)
{
    static const uint8_t first_eight[] = {DWARF_RAX, DWARF_RCX, DWARF_RDX, DWARF_RBX,
                                          DWARF_RSP, DWARF_RBP, DWARF_RSI, DWARF_RDI};
    return number < sizeof(first_eight) ? first_eight[number] : number;
}

// `saved` is laid out as the kernel's `gregs`, which is how a signal handler gets them.
static inline void registers_from_signal_context(uint64_t registers[DWARF_REGISTER_COUNT],
                                                 const greg_t *saved)
{
    static const uint8_t places[DWARF_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (int index = 0; index < DWARF_REGISTER_COUNT; index++)
        registers[index] = (uint64_t)saved[places[index]];
}
