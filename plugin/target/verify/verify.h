// Reads objects back with libdwarf, as a witness that shares no code with their writer.
#pragma once

#include "plugin/target/target.h"

struct verified {
    uint64_t objects;
    uint64_t records;
    uint64_t entries; // DIEs
    uint64_t rows;
    uint64_t ranges;
    uint64_t frames; // FDEs
};

// Compares every DIE, line row, range and FDE of every object in the store with its records.
struct error *target_verify(struct target *target, struct verified *verified);
