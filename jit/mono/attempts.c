#include "jit/mono/attempts.h"

bool attempts_init(struct attempts *attempts, struct arena *arena, const struct compile *compile)
{
    struct attempt *root = ARRAY_PUSH(arena, &attempts->all);
    if (root)
        *root = (struct attempt){compile->method, .pool_at_start = compile->mempool->pos};
    return root != NULL;
}

// The attempt that the importer is in, or NULL inside a wrapper, which Mono inlines unasked.
static struct attempt *catch_up(struct attempts *attempts, const struct compile *compile)
{
    struct attempt *all = attempts->all.items;
    if (attempts->undecided && compile->stat_inlined_methods > attempts->inlined_before)
        all[attempts->undecided].state = ATTEMPT_INLINED;
    attempts->undecided = 0;

    const struct list_link *innermost = compile->dont_inline;
    if (!innermost)
        return NULL;
    if (attempts->open && all[attempts->open].parent_link == innermost)
        attempts->open = all[attempts->open].parent;
    struct attempt *open = &all[attempts->open];
    return open->method == innermost->data && open->parent_link == innermost->next ? open : NULL;
}

bool attempts_offer(struct attempts *attempts, struct arena *arena, const struct compile *compile,
                    MonoMethod *candidate)
{
    uintptr_t il_offset = (uintptr_t)compile->ip - (uintptr_t)compile->cil_start;
    if (!catch_up(attempts, compile) || il_offset >= compile->cil_offset_to_bb_len)
        return true;
    struct attempt *attempt = ARRAY_PUSH(arena, &attempts->all);
    if (!attempt)
        return false;
    *attempt = (struct attempt){
        .method = candidate,
        .parent = attempts->open,
        .il_offset = (uint32_t)il_offset,
        .parent_link = compile->dont_inline,
        .pool_at_start = compile->mempool->pos,
    };
    attempts->open = attempts->all.count - 1;
    return true;
}

void attempts_explain(struct attempts *attempts, const struct compile *compile, const char *reason)
{
    struct attempt *attempt = catch_up(attempts, compile);
    if (attempt && !attempt->reason)
        attempt->reason = reason;
}

void attempts_leave(struct attempts *attempts, const struct compile *compile)
{
    struct attempt *attempt = catch_up(attempts, compile);
    if (!attempt)
        return;
    attempt->state = attempts->open ? ATTEMPT_ABANDONED : ATTEMPT_INLINED;
    attempt->il = (struct bytes){compile->cil_start, compile->cil_offset_to_bb_len};
    attempt->was_read_to_end = !compile->ip;
    attempt->pool_at_end = compile->mempool->pos;
    attempts->undecided = attempts->open;
    attempts->inlined_before = compile->stat_inlined_methods;
    attempts->open = attempt->parent;
}
