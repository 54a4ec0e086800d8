// The registers of x86-64, by the numbers that the System V ABI gives them in DWARF.
#pragma once

#include <stdint.h>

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

enum { STACK_SLOT_SIZE = 8 };

// Instructions number the first eight registers in another order.
static inline uint8_t dwarf_register_from_machine(uint8_t number)
{
    static const uint8_t first_eight[] = {DWARF_RAX, DWARF_RCX, DWARF_RDX, DWARF_RBX,
                                          DWARF_RSP, DWARF_RBP, DWARF_RSI, DWARF_RDI};
    return number < sizeof(first_eight) ? first_eight[number] : number;
}
