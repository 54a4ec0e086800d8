// Seeded records of every shape, with about as much in each as an optimized method of Roslyn.
#pragma once

#include "jit/base/arena.h"
#include "jit/record/record.h"

// The same seed gives the same record. Its root's id is unique to the seed; it is at most
// RANDOM_RECORD_STRIDE bytes long.
struct record random_record(struct arena *arena, uint32_t seed, uint64_t code_start);
enum {
    RANDOM_RECORD_STRIDE = 4096
};

// Every field, as text: two records are equal when these are.
const char *record_describe(struct arena *arena, const struct record *record);
