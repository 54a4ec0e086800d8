#include "jit/mono/handlers.h"

#include <sys/param.h>

#include "jit/attribution/machine_code.h"
#include "jit/metadata/il.h"
#include "jit/record/registers.h"
#include "jit/values/locations.h"
#include "jit/values/types.h"

// A handler's region is these, its clause's flags, and above them its clause's number.
enum {
    MONO_REGION_FINALLY = 16,
    MONO_REGION_FAULT = 64,
    MONO_REGION_CLAUSE_SHIFT = 8,
};

static const struct location nowhere = {.dwarf_register = DWARF_RSP};

struct search {
    struct arena *arena;
    const struct compile *compile;
    const struct record *record;
    code_marks marks;
    uint32_t body_end;
    location_list locations;
};

static uint32_t offset_in_root(const struct record *record, const struct code_mark *mark)
{
    struct place place = {mark->node, mark->il_offset};
    while (place.node)
        place = record->nodes[place.node].call_site;
    return place.il_offset;
}

// Adds `home` for the code of the root's IL from `start` up to `end`.
static void cover(struct search *search, uint32_t start, uint32_t end, struct location home)
{
    uint32_t first = search->locations.count;
    const struct code_mark *last = search->marks.items + search->marks.count - 1;
    for (const struct code_mark *mark = search->marks.items; mark <= last; mark++) {
        home.start = mark->offset;
        home.end = MIN(mark < last ? mark[1].offset : UINT32_MAX, search->body_end);
        if (home.start >= home.end || offset_in_root(search->record, mark) - start >= end - start)
            continue;
        location_list *found = &search->locations;
        if (found->count > first && found->items[found->count - 1].end == home.start)
            found->items[found->count - 1].end = home.end;
        else
            *ARRAY_PUSH(search->arena, found) = home;
    }
}

static struct location home_of(void *variables, uint32_t key)
{
    const struct ir_instruction *variable =
        variables ? monoeg_g_hash_table_lookup(variables, (const void *)(uintptr_t)key) : NULL;
    if (!variable || variable->sreg1 != RBP)
        return nowhere;
    return (struct location){.dwarf_register = DWARF_RBP, true, (int32_t)variable->inst_offset};
}

// If a catch block ignores its exception, Mono lets a check that fails jump straight to it.
static bool is_jumped_into(struct bytes code, uint32_t entry)
{
    struct machine_instruction instruction;
    for (uint32_t offset = 0; machine_decode(code, offset, &instruction);) {
        offset += instruction.size;
        if (instruction.operation == MACHINE_BRANCH && offset + instruction.immediate == entry)
            return true;
    }
    return false;
}

// A catch block gets the exception in rax, and begins by storing it. Zero if this one does not.
static uint32_t end_of_store(struct bytes code, struct location first)
{
    struct machine_instruction store;
    bool is_store = machine_decode(code, first.start, &store) && store.operation == MACHINE_MOVE &&
                    store.base == RBP && store.displacement == first.offset &&
                    store.registers[1] == RAX;
    return is_store ? first.start + store.size : 0;
}

static void describe_catch(struct search *search, const MonoExceptionClause *clause)
{
    const struct compile *compile = search->compile;
    struct location home = home_of(compile->exvars, clause->handler_offset);
    uint32_t end = clause->handler_offset + clause->handler_len;
    if (clause->flags == MONO_EXCEPTION_CLAUSE_FILTER) {
        cover(search, clause->data.filter_offset, end, home);
        return;
    }
    location_list *found = &search->locations;
    uint32_t entry = found->count;
    *ARRAY_PUSH(search->arena, found) = nowhere; // for the first instruction
    cover(search, clause->handler_offset, end, home);
    if (found->count == entry + 1) {
        found->count--;
        return;
    }
    struct bytes code = {compile->native_code, search->body_end};
    struct location first = found->items[entry + 1];
    uint32_t stored = end_of_store(code, first);
    if (stored && !(compile->cil_start[clause->handler_offset] == IL_POP &&
                    is_jumped_into(code, first.start))) {
        found->items[entry] = (struct location){first.start, stored, DWARF_RAX};
        return;
    }
    found->count = entry;
    cover(search, clause->handler_offset, end, nowhere);
}

// A finally block begins by saving rsp, which points to its return address.
static void describe_finally(struct search *search, const MonoExceptionClause *clause,
                             uint32_t number)
{
    bool is_finally = clause->flags == MONO_EXCEPTION_CLAUSE_FINALLY;
    struct location home = home_of(search->compile->spvars,
                                   number << MONO_REGION_CLAUSE_SHIFT | clause->flags |
                                       (is_finally ? MONO_REGION_FINALLY : MONO_REGION_FAULT));
    home.hop_count = home.is_in_memory;
    cover(search, clause->handler_offset, clause->handler_offset + clause->handler_len, home);
}

static void put_first(struct arena *arena, struct variable variable, struct variables *variables)
{
    static const struct block whole_method = {.il_end = UINT32_MAX};
    struct variable *items = ARENA_NEW(arena, struct variable, variables->count + 1);
    items[0] = variable;
    if (variables->count)
        memcpy(items + 1, variables->items, variables->count * sizeof(*items));
    else
        *variables = (struct variables){.blocks = &whole_method, .block_count = 1};
    variables->items = items;
    variables->count++;
}

void handlers_describe(struct arena *arena, const struct compile *compile, code_marks marks,
                       uint32_t body_end, struct record *record)
{
    struct search search = {arena, compile, record, marks, body_end};
    void *cursor = NULL;
    MonoExceptionClause clause;
    for (uint32_t number = 1;
         marks.count &&
         mono_method_header_get_clauses(compile->header, compile->method, &cursor, &clause);
         number++) {
        if (clause.flags & (MONO_EXCEPTION_CLAUSE_FINALLY | MONO_EXCEPTION_CLAUSE_FAULT))
            describe_finally(&search, &clause, number);
        else
            describe_catch(&search, &clause);
    }
    if (search.locations.count)
        put_first(arena,
                  (struct variable){CURRENT_EXCEPTION_NAME, &type_unknown.value,
                                    .locations = search.locations.items,
                                    .location_count = search.locations.count},
                  &record->variables);
}
