// What is known of a value in a method's IL. It is only ever what cannot change afterwards: a
// number, an object and its class, or a delegate's method.
#pragma once

#include "jit/metadata/il_arithmetic.h"
#include "plugin/inference/lineage.h"

enum knowledge {
    KNOWN_NOTHING,
    KNOWN_BY_ORIGIN, // only that it is the one that got the label `origin`
    KNOWN_INTEGER,
    KNOWN_NULL,
    KNOWN_OBJECT,   // not null, and of `class` if that is set
    KNOWN_FUNCTION, // the address of `target`
    KNOWN_DELEGATE, // that calls `target` alone
    // These two come from static fields, and so may still be null.
    KNOWN_CHOICE, // one of `choices`
    KNOWN_TABLE,  // an array of `choices`
};

struct known_choices {
    const struct known_value *items;
    uint32_t count;
};

struct known_value {
    enum knowledge kind;
    bool is_wide;  // of an integer
    bool is_exact; // of an object: it is of no class that derives from `class`
    union {
        int64_t number;
        uint64_t origin;
        const struct ancestry *class;
        const struct method *target;
        const struct known_choices *choices;
    };
    uint64_t address; // where an object is now, or zero
};

enum {
    FOLLOWED_ARGUMENT_COUNT = 8,
};

// A call's first arguments, `this` included. Nothing is known of a zeroed one.
struct known_arguments {
    struct known_value items[FOLLOWED_ARGUMENT_COUNT];
};

static inline bool known_value_is_definite(struct known_value value)
{
    return value.kind > KNOWN_BY_ORIGIN;
}

struct known_value known_integer(struct il_integer integer);

// From the low `size` bytes of `bits`, as IL would load them. `size` is from 1 to 8.
struct known_value known_integer_of(uint64_t bits, size_t size, bool has_sign);

// Keeps in `into` what holds for both. Returns whether it changed.
bool known_value_widen(struct known_value *into, struct known_value other);

// Adds another account of the same value to `into`. False if the two contradict each other.
bool known_value_confirm(struct known_value *into, struct known_value other);

// The same for each argument.
void known_arguments_widen(struct known_arguments *into, const struct known_arguments *other);
bool known_arguments_confirm(struct known_arguments *into, const struct known_arguments *other);

bool known_arguments_equal(const struct known_arguments *first,
                           const struct known_arguments *second);

// As `il_compute`, and also for comparisons with null.
struct known_value known_value_compute(enum il_opcode opcode, struct known_value left,
                                       struct known_value right);
