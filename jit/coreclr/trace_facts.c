#include "jit/coreclr/trace_facts.h"

#include "jit/coreclr/methods.h"
#include "jit/metadata/il.h"

static void list_callees(struct naming *naming, const struct trace_import *import)
{
    for (uint32_t index = 0; index < import->tokens.count; index++) {
        if (import->tokens.items[index].callee)
            map_insert(&naming->methods, import->tokens.items[index].callee);
    }
}

void naming_prepare(struct naming *naming)
{
    const struct trace *trace = naming->trace;
    list_callees(naming, &trace->root);
    for (uint32_t index = 0; index < trace->walk.count; index++) {
        if (trace->walk.items[index].attempt)
            list_callees(naming, trace->walk.items[index].attempt);
    }
    coreclr_methods_recall(&naming->methods);
}

const struct method *naming_find(struct naming *naming, uintptr_t handle)
{
    if (!handle || naming->error)
        return NULL;
    struct map_entry *entry = map_insert(&naming->methods, handle);
    if (!entry->pointer)
        naming->error = coreclr_method_find(handle, (const struct method **)&entry->pointer);
    return naming->error ? NULL : entry->pointer;
}

static bool may_use_token(const struct il_instruction *instruction)
{
    return instruction->size == 1 + sizeof(uint32_t) && instruction->flow != IL_FLOW_BRANCH &&
           instruction->flow != IL_FLOW_CONDITIONAL && instruction->opcode != IL_LDC_I4 &&
           instruction->opcode != IL_LDC_R4;
}

// For each IL offset, one more than the index of the token used there. A block that the JIT imports
// twice keeps its later tokens. A token whose use is unknown stands for all its unclaimed uses.
static uint32_t *index_tokens(struct arena *arena, struct trace_import *import)
{
    uint32_t *users = ARENA_NEW(arena, uint32_t, import->il.size);
    struct map unplaced = {.arena = arena};
    for (uint32_t index = 0; index < import->tokens.count; index++) {
        struct trace_token *token = &import->tokens.items[index];
        if (token->takes_address)
            continue;
        if (token->offset_is_derived)
            token->fact.il_offset = NO_IL_OFFSET;
        if (token->fact.il_offset < import->il.size)
            users[token->fact.il_offset] = index + 1;
        else if (token->token)
            map_insert(&unplaced, token->token)->value = index + 1;
    }
    struct il_instruction instruction;
    for (uint32_t at = 0; unplaced.count && il_decode(import->il, at, &instruction);
         at += instruction.size) {
        const struct map_entry *entry = !users[at] && may_use_token(&instruction)
                                            ? map_find(&unplaced, instruction.token)
                                            : NULL;
        if (!entry)
            continue;
        users[at] = (uint32_t)entry->value;
        struct trace_token *token = &import->tokens.items[entry->value - 1];
        token->offset_is_uncertain = token->fact.il_offset != NO_IL_OFFSET;
        if (token->fact.il_offset == NO_IL_OFFSET) {
            token->fact.il_offset = at;
            token->offset_is_derived = true;
        }
    }
    return users;
}

static void name_call(struct naming *naming, uintptr_t callee, struct token_fact *fact)
{
    struct trace *trace = naming->trace;
    fact->callee = naming_find(naming, callee);
    const struct map_entry *slot = map_find(&trace->table_slots, callee);
    if (slot && fact->dispatch == DISPATCH_VIRTUAL)
        fact->table_displacement = (int32_t)slot->value;

    ARRAY(const struct method *) targets = {0};
    const uintptr_t keys[] = {callee, ANY_DELEGATE};
    for (size_t key = 0; key < (fact->dispatch == DISPATCH_INDIRECT ? 2 : 1); key++) {
        const struct map_entry *aliases = map_find(&trace->aliases, keys[key]);
        for (const struct trace_alias *alias = aliases ? aliases->pointer : NULL; alias;
             alias = alias->next)
            *ARRAY_PUSH(&trace->arena, &targets) = naming_find(naming, alias->target);
    }
    fact->devirtualized = targets.items;
    fact->devirtualized_count = targets.count;
}

struct import_facts trace_facts(struct naming *naming, struct trace_import *import)
{
    struct arena *arena = &naming->trace->arena;
    struct import_facts facts = {0};
    if (!import->tokens.count)
        return facts;
    const uint32_t *users = index_tokens(arena, import);
    uint32_t count = 0;
    for (uint32_t offset = 0; offset < import->il.size; offset++)
        count += users[offset] != 0;
    facts.items = ARENA_NEW(arena, struct token_fact, count);
    facts.tokens = ARENA_NEW(arena, uint32_t, count);
    for (uint32_t offset = 0; offset < import->il.size; offset++) {
        if (!users[offset])
            continue;
        const struct trace_token *token = &import->tokens.items[users[offset] - 1];
        facts.tokens[facts.count] = users[offset] - 1;
        struct token_fact *fact = &facts.items[facts.count++];
        *fact = token->fact;
        fact->il_offset = offset;
        if (token->offset_is_uncertain)
            fact->dispatch_cell = 0;
        if (token->callee)
            name_call(naming, token->callee, fact);
    }
    return facts;
}
