// The JIT does not say which of several uses of a token it asks about. But its importer holds a
// pointer to that use across the call, in a saved register or on the stack. For each place in the
// JIT that asks, we keep the stack slots that have always pointed at the token. After two or three
// questions only the real cursor is left, and until then an answer needs every slot to agree.
#include "jit/coreclr/il_cursor.h"

#include <stdatomic.h>
#include <sys/param.h>

#include "jit/record/record.h"

enum {
    SAVED_REGISTERS = 6,
    SLOTS_ABOVE_ANSWER = 256,
    WORD_BITS = 64,
    MOST_SLOTS = 1024,
    MOST_ASKERS = 256,
    ADDRESS_BITS = 48,
};

struct asker {
    _Atomic uint64_t key;
    _Atomic uint64_t ruled_out[MOST_SLOTS / WORD_BITS];
};

static struct asker askers[MOST_ASKERS];

static struct asker *find_asker(uint64_t key)
{
    for (size_t probe = 0; probe < MOST_ASKERS; probe++) {
        struct asker *asker = &askers[(key + probe) % MOST_ASKERS];
        uint64_t found = atomic_load_explicit(&asker->key, memory_order_relaxed);
        if (found == key ||
            (!found && (atomic_compare_exchange_strong(&asker->key, &found, key) || found == key)))
            return asker;
    }
    return NULL;
}

static uint32_t token_offset(const struct il_question *question, uintptr_t pointer)
{
    size_t offset = pointer - (uintptr_t)question->il.data;
    struct reader reader = reader_at(question->il, offset);
    return offset && reader_u32(&reader) == question->token ? (uint32_t)offset : NO_IL_OFFSET;
}

__attribute__((noinline, no_sanitize("address"))) uint32_t
il_cursor_find(const struct il_question *question)
{
    __builtin_unwind_init(); // puts every saved register just below the frame address
    const uintptr_t *slots = (const uintptr_t *)__builtin_frame_address(0) - SAVED_REGISTERS;
    size_t depth = ((uintptr_t)question->answer - (uintptr_t)slots) / sizeof(*slots);
    if (depth >= MOST_SLOTS)
        return NO_IL_OFFSET;
    struct asker *asker = find_asker((uintptr_t)question->return_address | depth << ADDRESS_BITS);
    if (!asker)
        return NO_IL_OFFSET;

    size_t slot_count = (size_t)((const uintptr_t *)question->stack_end - slots);
    size_t reach = MIN(MIN(slot_count, depth + SLOTS_ABOVE_ANSWER), MOST_SLOTS);
    size_t word_count = howmany(reach, WORD_BITS);
    uint64_t misses[MOST_SLOTS / WORD_BITS] = {0};
    uint32_t found = NO_IL_OFFSET;
    bool all_agree = true;
    for (size_t word = 0; word < word_count; word++) {
        uint64_t left = ~atomic_load_explicit(&asker->ruled_out[word], memory_order_relaxed);
        for (; left; left &= left - 1) {
            size_t slot = word * WORD_BITS + (size_t)__builtin_ctzll(left);
            uint32_t offset = slot < reach ? token_offset(question, slots[slot]) : NO_IL_OFFSET;
            if (offset == NO_IL_OFFSET)
                misses[word] |= left & -left;
            else if (found == NO_IL_OFFSET)
                found = offset;
            else
                all_agree &= offset == found;
        }
    }
    // A question about some other token than the cursor's teaches nothing.
    for (size_t word = 0; found != NO_IL_OFFSET && word < word_count; word++) {
        if (misses[word])
            atomic_fetch_or_explicit(&asker->ruled_out[word], misses[word], memory_order_relaxed);
    }
    return all_agree ? found : NO_IL_OFFSET;
}
