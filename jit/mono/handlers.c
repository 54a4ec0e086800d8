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
        return (struct location){0};
    return (struct location){.dwarf_register = DWARF_RBP, true, (int32_t)variable->inst_offset};
}

// If a catch block ignores its exception, Mono lets a check that fails jump straight to it.
static bool is_jumped_into(const struct search *search, uint32_t first_location)
{
    struct bytes code = {search->compile->native_code, search->body_end};
    int64_t entry = search->locations.items[first_location].start;
    struct machine_instruction instruction;
    for (uint32_t offset = 0; machine_decode(code, offset, &instruction);) {
        offset += instruction.size;
        if (instruction.operation == MACHINE_BRANCH && offset + instruction.immediate == entry)
            return true;
    }
    return false;
}

static void describe_catch(struct search *search, const MonoExceptionClause *clause)
{
    const struct compile *compile = search->compile;
    uint32_t first = search->locations.count;
    uint32_t start = clause->flags == MONO_EXCEPTION_CLAUSE_FILTER ? clause->data.filter_offset
                                                                   : clause->handler_offset;
    cover(search, start, clause->handler_offset + clause->handler_len,
          home_of(compile->exvars, clause->handler_offset));
    if (first == search->locations.count || compile->cil_start[start] != IL_POP ||
        !is_jumped_into(search, first))
        return;
    for (uint32_t index = first; index < search->locations.count; index++)
        search->locations.items[index].is_in_memory = false;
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
