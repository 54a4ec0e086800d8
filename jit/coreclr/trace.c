#include "jit/coreclr/trace.h"

#include "jit/metadata/il.h"

#define APPEND(trace, array, item)                                                                 \
    do {                                                                                           \
        __typeof__((array)->items) appended = ARRAY_PUSH(&(trace)->arena, array);                  \
        if (appended)                                                                              \
            *appended = (item);                                                                    \
        else                                                                                       \
            (trace)->ran_out_of_memory = true;                                                     \
    } while (0)

struct trace *trace_create(const struct jit_interface *interface,
                           const struct jit_method_info *root)
{
    struct arena arena = {0};
    struct trace *trace = ARENA_NEW(&arena, struct trace, 1);
    if (!trace)
        return NULL;
    trace->arena = arena;
    trace->interface = interface;
    trace->root.verdict.callee = root->method;
    trace->root.il = (struct bytes){root->il, root->il_size};
    trace->root.last_call = NO_TOKEN;
    struct map empty = {.arena = &trace->arena};
    trace->aliases = trace->table_slots = trace->entry_points = trace->helpers = empty;
    trace->bodies = trace->candidates = empty;
    return trace;
}

void trace_destroy(struct trace *trace)
{
    if (!trace)
        return;
    struct arena arena = trace->arena;
    arena_deinit(&arena);
}

void *trace_copy(struct trace *trace, const void *bytes, size_t size)
{
    void *copy = arena_copy(&trace->arena, bytes, size);
    trace->ran_out_of_memory |= !copy;
    return copy;
}

void trace_set(struct trace *trace, struct map *map, uint64_t key, uint64_t value)
{
    if (!key)
        return;
    struct map_entry *entry = map_insert(map, key);
    if (entry)
        entry->value = value;
    else
        trace->ran_out_of_memory = true;
}

static uint64_t value_of(const struct map *map, uint64_t key)
{
    const struct map_entry *entry = map_find(map, key);
    return entry ? entry->value : 0;
}

struct trace_import *trace_current_import(struct trace *trace)
{
    return trace->open ? trace->open : &trace->root;
}

void trace_add_body(struct trace *trace, uintptr_t method, struct bytes il)
{
    trace_set(trace, &trace->bodies, method, (uintptr_t)trace_copy(trace, &il, sizeof(il)));
}

void trace_add_token(struct trace *trace, const struct trace_token *token)
{
    // Once the root is imported, only an inlinee has IL to read.
    if (trace->walking && !trace->open)
        return;
    struct trace_import *import = trace_current_import(trace);
    APPEND(trace, &import->tokens, *token);
    if (token->fact.kind == FACT_CALL)
        import->last_call = import->tokens.count - 1;
}

void trace_add_block(struct trace *trace, uintptr_t method, uint32_t index,
                     const struct jit_clause *clause)
{
    struct trace_import *import = trace_current_import(trace);
    if (method != import->verdict.callee || index != import->blocks.count)
        return;
    struct protected_block block = {
        .try_offset = clause->try_offset,
        .try_size = clause->try_size,
        .handler_offset = clause->handler_offset,
        .handler_size = clause->handler_size,
        .filter_offset = clause->flags & IL_CLAUSE_FILTER ? clause->filter_offset : 0,
        .is_finally = clause->flags & IL_CLAUSE_FINALLY,
        .takes_exception = !(clause->flags & (IL_CLAUSE_FINALLY | IL_CLAUSE_FAULT)),
    };
    APPEND(trace, &import->blocks, block);
}

void trace_add_alias(struct trace *trace, uintptr_t callee, uintptr_t target)
{
    struct trace_alias alias = {target, (struct trace_alias *)value_of(&trace->aliases, callee)};
    for (const struct trace_alias *known = alias.next; known; known = known->next) {
        if (known->target == target)
            return;
    }
    if (target && target != callee)
        trace_set(trace, &trace->aliases, callee,
                  (uintptr_t)trace_copy(trace, &alias, sizeof(alias)));
}

// The call that the importer read last, while it may still be working on it.
static struct trace_token *current_call(struct trace *trace)
{
    struct trace_import *import = trace_current_import(trace);
    if ((trace->walking && !trace->open) || import->last_call == NO_TOKEN)
        return NULL;
    return &import->tokens.items[import->last_call];
}

void trace_add_devirtualization(struct trace *trace, uintptr_t virtual_method, uintptr_t target)
{
    trace_add_alias(trace, virtual_method, target);
    struct trace_token *call = current_call(trace);
    if (call && call->callee == virtual_method) {
        call->devirtualized = target;
    } else if (!trace->open && trace->interface->inlines_late_devirtualized) {
        trace->walking = true;
        trace->late_target = target;
        struct walk_event event = {WALK_DEVIRTUALIZED, NULL, {.callee = virtual_method}};
        APPEND(trace, &trace->walk, event);
    }
}

void trace_begin_inlining(struct trace *trace, uintptr_t callee)
{
    if (trace->open_depth++)
        return;
    const struct bytes *il = (const struct bytes *)value_of(&trace->bodies, callee);
    struct trace_import import = {.verdict.callee = callee, .last_call = NO_TOKEN};
    if (il)
        import.il = *il;
    trace->open = trace_copy(trace, &import, sizeof(import));
}

// A check of whether a call may be a candidate, as opposed to an attempt to inline one.
static void add_check(struct trace *trace, struct trace_verdict verdict)
{
    if (verdict.result == JIT_INLINE_REFUSED_BY_RUNTIME)
        return;
    uintptr_t named = verdict.callee;
    if (verdict.result == JIT_INLINE_CANDIDATE) {
        // The check of a guessed target is reported under the name of the virtual method.
        verdict.callee = trace->last_asked;
        trace_set(trace, &trace->candidates, verdict.callee,
                  value_of(&trace->candidates, verdict.callee) + 1);
    }
    if (trace->walking && !trace->open) {
        APPEND(trace, &trace->walk, ((struct walk_event){WALK_VERDICT, NULL, verdict}));
        return;
    }
    struct trace_import *import = trace_current_import(trace);
    struct trace_token *call = current_call(trace);
    verdict.token = import->last_call;
    if (call) {
        call->last_judged = named;
        trace_add_alias(trace, call->callee, verdict.callee);
    }
    APPEND(trace, &import->verdicts, verdict);
}

// Checks and attempts are reported alike, and either may end in a refusal.
static bool ends_attempt(struct trace *trace, const struct trace_import *closed,
                         const struct trace_verdict *verdict)
{
    if (verdict->result >= 0)
        return verdict->result == JIT_INLINED;
    if (closed->tokens.count)
        return true;
    if (!value_of(&trace->candidates, verdict->callee) || verdict->callee == trace->late_target)
        return false;
    const struct trace_token *call = current_call(trace);
    return !call || call->last_judged == verdict->callee ||
           (call->callee != verdict->callee && call->devirtualized != verdict->callee);
}

void trace_add_inlining_verdict(struct trace *trace, struct trace_verdict verdict)
{
    verdict.token = NO_TOKEN;
    struct trace_import *closed = trace->open;
    if (!trace->asking_runtime && trace->open_depth)
        trace->open_depth--;
    // The bracket of the verdict itself is not the import that holds the call.
    bool is_outermost = trace->open_depth <= (trace->asking_runtime ? 1 : 0);
    if (is_outermost)
        trace->open = NULL;

    if (is_outermost && closed && !trace->asking_runtime && ends_attempt(trace, closed, &verdict)) {
        uint64_t waiting = value_of(&trace->candidates, verdict.callee);
        trace_set(trace, &trace->candidates, verdict.callee, waiting ? waiting - 1 : 0);
        closed->verdict = verdict;
        trace->walking = true;
        APPEND(trace, &trace->walk, ((struct walk_event){WALK_ATTEMPT, closed, verdict}));
    } else {
        add_check(trace, verdict);
    }
    trace->late_target = 0;
}

void trace_add_tail_verdict(struct trace *trace, struct trace_verdict verdict)
{
    struct trace_import *import = trace_current_import(trace);
    struct trace_token *call = current_call(trace);
    verdict.is_tail_call = true;
    verdict.token = import->last_call;
    // The importer only ever refuses, and does so before it checks the call for inlining.
    if (call && verdict.result == JIT_TAIL_CALL_REFUSED && !call->has_tail_verdict &&
        (trace->open || !call->last_judged)) {
        call->has_tail_verdict = true;
        APPEND(trace, &import->verdicts, verdict);
    } else {
        APPEND(trace, &trace->late_tail_verdicts, verdict);
    }
}

static void keep_il(struct trace *trace, struct trace_import *import)
{
    import->il.data = trace_copy(trace, import->il.data, import->il.size);
}

void trace_finish(struct trace *trace, struct bytes code)
{
    trace->code = code;
    keep_il(trace, &trace->root);
    for (uint32_t index = 0; index < trace->walk.count; index++) {
        struct trace_import *attempt = trace->walk.items[index].attempt;
        if (attempt && attempt->verdict.result == JIT_INLINED)
            keep_il(trace, attempt);
    }
}
