#include "jit/mono/origins.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>

#include "jit/base/search.h"
#include "jit/base/sort.h"
#include "jit/metadata/il.h"

// An instruction as the importer made it.
struct imported {
    const struct ir_instruction *instruction;
    const struct ir_block *block;
    uint32_t attempt;
    uint32_t il_offset;
    uint16_t opcode;
    bool is_roots_own; // Mono itself would give it a row
    bool survives;
};

// A block or an instruction of the final IR.
struct emitted {
    const struct ir_instruction *instruction; // NULL for a block
    const struct ir_block *block;
    const struct imported *origin;      // NULL if a later pass made it
    const struct imported *last_origin; // of those that follow it with no row of their own
    uint32_t row_offset;                // the IL offset that its row will have
    // For one that a later pass made: where it may come from.
    uint32_t first_candidate;
    uint32_t candidate_count;
};

// The pool never reuses memory, so an address in it tells when the importer allocated it.
struct clock {
    struct chunk {
        uintptr_t start;
        uint32_t size;
        uint32_t age;
    } * chunks;
    uint32_t count;
    const struct chunk *last_used;
};

// By the opcode of an instruction: whether its code has been seen, and was no call. Mono's numbers
// differ between builds.
static _Atomic bool is_plain_opcode[UINT16_MAX + 1];

struct interval {
    uint64_t start;
    uint64_t end;
};

static int compare_chunks(const void *first, const void *second)
{
    const struct chunk *left = first;
    const struct chunk *right = second;
    return left->start < right->start ? -1 : left->start - right->start >= right->size;
}

static struct clock read_clock(struct arena *arena, const struct pool *pool)
{
    struct clock clock = {0};
    for (const struct pool *chunk = pool; chunk; chunk = chunk->next)
        clock.count++;
    clock.last_used = clock.chunks = ARENA_NEW(arena, struct chunk, clock.count);
    for (uint32_t index = 0; pool; pool = pool->next, index++)
        clock.chunks[index] =
            (struct chunk){(uintptr_t)pool, pool->size, index ? clock.count - index : 0};
    SORT(clock.chunks, clock.count, compare_chunks);
    return clock;
}

// Zero for an address outside the pool.
static uint64_t time_of(struct clock *clock, const void *address)
{
    struct chunk key = {(uintptr_t)address};
    const struct chunk *chunk = clock->last_used;
    if (compare_chunks(&key, chunk) != 0)
        chunk = bsearch(&key, clock->chunks, clock->count, sizeof(key), compare_chunks);
    if (!chunk)
        return 0;
    clock->last_used = chunk;
    return (uint64_t)chunk->age << 32 | (key.start - chunk->start);
}

static bool il_holds(struct bytes il, const void *address)
{
    return (uintptr_t)address - (uintptr_t)il.data < il.size;
}

// Copies of one method share their IL, and differ in when they were imported.
static uint32_t find_attempt(const struct attempts *attempts, const struct interval *intervals,
                             uint64_t time, const void *cil_code, uint32_t guess)
{
    uint32_t count = attempts->all.count;
    bool is_latest =
        intervals[guess].start <= time && (guess + 1 == count || intervals[guess + 1].start > time);
    uint32_t started =
        is_latest ? guess + 1 : COUNT_LEADING(at, count, intervals[at].start <= time);
    uint32_t found = started ? started - 1 : 0;
    const struct attempt *all = attempts->all.items;
    while (found && (all[found].state != ATTEMPT_INLINED || time >= intervals[found].end ||
                     !il_holds(all[found].il, cil_code)))
        found = all[found].parent;
    return found;
}

// For a `callvirt`, the importer starts the callee with a load of `this` and a check of that value.
// A real call would have failed in the caller, and so that is where these belong.
static void return_null_checks(struct origins *origins, struct arena *arena,
                               const struct attempts *attempts)
{
    bool *has_begun = ARENA_NEW(arena, bool, attempts->all.count);
    const struct imported *end = origins->imported + origins->imported_count;
    for (struct imported *load = origins->imported; load < end; load++) {
        uint32_t callee = load->attempt;
        if (!callee || has_begun[callee] || load->instruction->dreg == NO_IR_REGISTER)
            continue;
        has_begun[callee] = true;
        const struct attempt *attempt = &attempts->all.items[callee];
        if (attempts->all.items[attempt->parent].il.data[attempt->il_offset] != IL_CALLVIRT)
            continue;
        for (struct imported *at = load; at < end && at->attempt == callee && !at->il_offset;
             at++) {
            bool is_check = at->instruction->dreg == NO_IR_REGISTER &&
                            (at->instruction->sreg1 == load->instruction->dreg ||
                             at->instruction->sreg1 == NO_IR_REGISTER);
            if (at != load && !is_check)
                break;
            at->attempt = attempt->parent;
            at->il_offset = attempt->il_offset;
        }
    }
}

// Blocks and instructions are all in the pool. Counting them would take a walk through cold memory.
static size_t most_in_graph(const struct compile *compile)
{
    size_t size = 0;
    for (const struct pool *chunk = compile->mempool; chunk; chunk = chunk->next)
        size += chunk->size;
    return size / MIN(sizeof(struct ir_block), sizeof(struct ir_instruction));
}

void origins_tag(struct origins *origins, struct arena *arena, struct compile *compile,
                 const struct attempts *attempts)
{
    const struct attempt *all = attempts->all.items;
    struct clock clock = read_clock(arena, compile->mempool);
    struct interval *intervals = ARENA_NEW(arena, struct interval, attempts->all.count);
    bool is_root_inlined = false; // as another instantiation
    for (uint32_t index = 1; index < attempts->all.count; index++) {
        intervals[index] = (struct interval){time_of(&clock, all[index].pool_at_start),
                                             time_of(&clock, all[index].pool_at_end)};
        is_root_inlined |= all[index].il.data == all[0].il.data;
    }
    origins->root_il = all[0].il;
    origins->imported = arena_take(arena, most_in_graph(compile), sizeof(struct imported));

    struct imported *next = origins->imported;
    struct bytes root_il = is_root_inlined ? (struct bytes){0} : all[0].il;
    uint32_t attempt = 0;
    uint32_t il_offset = 0;
    bool has_inlinee = false;
    for (const struct ir_block *block = compile->bb_entry; block; block = block->next_bb) {
        for (struct ir_instruction *at = block->code; at; at = at->next) {
            if (!at->cil_code)
                continue;
            bool is_roots_own = il_holds(root_il, at->cil_code);
            if (is_roots_own) {
                attempt = 0;
                il_offset = (uint32_t)((const uint8_t *)at->cil_code - root_il.data);
            } else {
                uint32_t found =
                    find_attempt(attempts, intervals, time_of(&clock, at), at->cil_code, attempt);
                has_inlinee |= found;
                // An inlined wrapper is part of the call, whose own instruction comes just before
                // it.
                if (il_holds(all[found].il, at->cil_code)) {
                    attempt = found;
                    il_offset = (uint32_t)((const uint8_t *)at->cil_code - all[found].il.data);
                    is_roots_own = !found;
                }
            }
            *next = (struct imported){at, block, attempt, il_offset, at->opcode, is_roots_own};
            at->cil_code = next++;
        }
    }
    origins->imported_count = (uint32_t)(next - origins->imported);
    if (has_inlinee)
        return_null_checks(origins, arena, attempts);
}

static bool is_same_place(const struct imported *first, const struct imported *second)
{
    return first->attempt == second->attempt && first->il_offset == second->il_offset;
}

// A pass that lowers an instruction unlinks it as it is, and puts others with no origin in its
// place. A pass that finds one useless blanks it.
static void consider(struct origins *origins, struct arena *arena, const struct imported *vanished,
                     uint32_t first_candidate)
{
    const struct ir_instruction *instruction = vanished->instruction;
    if (instruction->opcode != vanished->opcode ||
        (instruction->dreg == NO_IR_REGISTER && instruction->sreg1 == NO_IR_REGISTER))
        return;
    if (origins->candidates.count > first_candidate &&
        is_same_place(origins->candidates.items[origins->candidates.count - 1], vanished))
        return;
    *ARRAY_PUSH(arena, &origins->candidates) = vanished;
}

// What was lowered between two survivors, either of which may be NULL.
static void find_lowered(struct origins *origins, struct arena *arena,
                         const struct imported *before, const struct imported *after)
{
    uint32_t first = origins->candidates.count;
    const struct imported *start = origins->imported;
    const struct imported *end = start + origins->imported_count;
    const struct imported *at = before ? before + 1 : end;
    for (; at < end && !at->survives && at->block == before->block; at++)
        consider(origins, arena, at, first);
    if (!after || at == after)
        return;
    for (at = after; at > start && !at[-1].survives && at[-1].block == after->block;)
        at--;
    for (; at < after; at++)
        consider(origins, arena, at, first);
}

// Settles the instructions from `first` up to `end`, none of which has an origin.
static void resolve_run(struct origins *origins, struct arena *arena, uint32_t first, uint32_t end)
{
    const struct emitted *before = first ? &origins->emitted[first - 1] : NULL;
    const struct emitted *after = end < origins->emitted_count ? &origins->emitted[end] : NULL;
    uint32_t first_candidate = origins->candidates.count;
    find_lowered(origins, arena, before ? before->last_origin : NULL, after ? after->origin : NULL);
    uint32_t candidate_count = origins->candidates.count - first_candidate;
    for (struct emitted *at = &origins->emitted[first]; at < &origins->emitted[end]; at++) {
        at->first_candidate = candidate_count ? first_candidate : origins->candidates.count;
        at->candidate_count = candidate_count;
        if (candidate_count || !before || !at->instruction)
            continue;
        // The rest is glue: a load for the next instruction, or a store or a jump after the last.
        bool serves_next =
            after && (at->block != before->block ||
                      (at->block == after->block && after->instruction->sreg1 != NO_IR_REGISTER));
        *ARRAY_PUSH(arena, &origins->candidates) = serves_next ? after->origin : before->origin;
        at->candidate_count = 1;
    }
}

// An instruction that only goes on with the work of the last needs no row, unless it is a call.
static bool goes_on(const struct emitted *last, const struct emitted *next)
{
    return last && next->origin && last->origin && is_same_place(last->origin, next->origin) &&
           atomic_load_explicit(&is_plain_opcode[next->instruction->opcode], memory_order_relaxed);
}

static void list_emitted(struct origins *origins, const struct compile *compile, bool is_table_ours)
{
    const uint8_t *il = origins->root_il.data;
    struct emitted *next = origins->emitted;
    for (const struct ir_block *block = compile->bb_entry; block; block = block->next_bb) {
        uintptr_t block_offset = (uintptr_t)block->cil_code - (uintptr_t)il;
        if (block_offset <= origins->root_il.size)
            *next++ = (struct emitted){.block = block, .row_offset = (uint32_t)block_offset};
        struct emitted *last = NULL;
        for (struct ir_instruction *at = block->code; at; at = at->next) {
            uintptr_t index =
                ((uintptr_t)at->cil_code - (uintptr_t)origins->imported) / sizeof(struct imported);
            struct imported *origin =
                index < origins->imported_count ? &origins->imported[index] : NULL;
            if (origin)
                origin->survives = true;
            *next = (struct emitted){at, block, origin, origin,
                                     origin && origin->is_roots_own ? origin->il_offset : 0};
            if (is_table_ours && goes_on(last, next)) {
                last->last_origin = origin;
                at->cil_code = NULL;
            } else {
                at->cil_code = il + next->row_offset;
                last = next++;
            }
        }
    }
    origins->emitted_count = (uint32_t)(next - origins->emitted);
}

void origins_resolve(struct origins *origins, struct arena *arena, struct compile *compile,
                     bool is_table_ours)
{
    origins->emitted = arena_take(arena, most_in_graph(compile), sizeof(struct emitted));
    list_emitted(origins, compile, is_table_ours);
    for (uint32_t first = 0, end = 0; first < origins->emitted_count; first = end + 1) {
        bool has_instruction = false;
        for (end = first; end < origins->emitted_count && !origins->emitted[end].origin; end++)
            has_instruction |= origins->emitted[end].instruction != NULL;
        if (has_instruction)
            resolve_run(origins, arena, first, end);
    }
}

static struct line_rows *expected_rows(const struct origins *origins, const struct compile *compile)
{
    struct line_rows *rows = compile->debug_info ? compile->debug_info->line_numbers : NULL;
    if (!rows || !origins->emitted || (uint32_t)rows->len != origins->emitted_count)
        return NULL;
    for (uint32_t index = 0; index < origins->emitted_count; index++)
        if (rows->data[index].il_offset != origins->emitted[index].row_offset)
            return NULL;
    return rows;
}

// Only a hint. With a mark of its own for the call, its arguments' code need not be decoded.
static bool looks_like_call(const uint8_t *code)
{
    enum {
        OPCODE_OPERAND_SIZE = 0x66, // like the next, it pads a call that is to be patched
        OPCODE_NOP = 0x90,
        OPCODE_CALL = 0xe8,
        OPCODE_GROUP_5 = 0xff,
    };
    return *code == OPCODE_CALL || *code == OPCODE_GROUP_5 || *code == OPCODE_NOP ||
           *code == OPCODE_OPERAND_SIZE;
}

struct error *origins_mark(const struct origins *origins, struct arena *arena,
                           const struct compile *compile, code_marks *marks)
{
    const struct line_rows *rows = expected_rows(origins, compile);
    if (!rows)
        return error_create("Mono's line table does not follow its instructions");
    const struct imported *const *last = NULL;
    uint32_t last_count = 0;
    bool is_past_epilogue = false;
    for (uint32_t index = 0; index <= origins->emitted_count; index++) {
        bool is_end = index == origins->emitted_count;
        uint32_t offset = is_end ? compile->code_len : rows->data[index].native_offset;
        if (!is_past_epilogue && offset >= compile->epilog_end) {
            *ARRAY_PUSH(arena, marks) = (struct code_mark){compile->epilog_begin, 0, NO_IL_OFFSET};
            is_past_epilogue = true;
            last_count = 0;
        }
        bool is_empty =
            is_end || offset == compile->epilog_begin ||
            (index + 1 < origins->emitted_count && rows->data[index + 1].native_offset == offset);
        if (is_empty || !origins->emitted[index].instruction)
            continue;
        const struct emitted *emitted = &origins->emitted[index];
        uint32_t count = emitted->origin ? 1 : emitted->candidate_count;
        const struct imported *const *sources =
            emitted->origin ? &emitted->origin
                            : origins->candidates.items + emitted->first_candidate;
        bool is_call = count == 1 && looks_like_call(compile->native_code + offset);
        if (count == last_count && !is_call &&
            (!count || sources == last || (count == 1 && is_same_place(*sources, *last)))) {
            if (count == 1)
                atomic_store_explicit(&is_plain_opcode[emitted->instruction->opcode], true,
                                      memory_order_relaxed);
            continue;
        }
        for (uint32_t source = 0; source < count; source++)
            *ARRAY_PUSH(arena, marks) =
                (struct code_mark){offset, sources[source]->attempt, sources[source]->il_offset};
        last = sources;
        last_count = count;
    }
    return NULL;
}

void origins_restore(struct origins *origins, struct compile *compile)
{
    struct line_table *table = compile->debug_info;
    struct line_rows *rows = expected_rows(origins, compile);
    if (!rows)
        return;
    rows->len = 0;
    for (uint32_t index = 0; index < origins->emitted_count; index++) {
        const struct emitted *emitted = &origins->emitted[index];
        if (!emitted->instruction || (emitted->origin && emitted->origin->is_roots_own))
            rows->data[rows->len++] = rows->data[index];
    }
    if (rows->len)
        table->jit->prologue_end = rows->data[0].native_offset;
}
