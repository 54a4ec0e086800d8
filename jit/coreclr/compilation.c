#include "jit/coreclr/compilation.h"

#include "jit/agent/agent.h"
#include "jit/coreclr/check_helpers.h"
#include "jit/coreclr/description.h"
#include "jit/coreclr/frames.h"
#include "jit/coreclr/jit_observer.h"
#include "jit/coreclr/methods.h"
#include "jit/coreclr/tail_decisions.h"
#include "jit/coreclr/variables.h"

// This thread's last compilation, until the runtime says that it has kept the code.
static _Thread_local struct unconfirmed {
    uintptr_t handle;
    uint64_t method_id;
    uint64_t code_start;
    struct trace *unpublished; // some names can be had only inside a profiler callback
} last;

static enum tier tier_of(const struct trace *trace)
{
    bool is_instrumented = trace->flags & JIT_FLAG_INSTRUMENT;
    if (trace->switches & JIT_SWITCHED_TO_UNOPTIMIZED)
        return TIER_UNOPTIMIZED;
    if (trace->flags & JIT_FLAG_OSR)
        return TIER_OSR;
    if (trace->flags & JIT_FLAG_TIER_0 && !(trace->switches & JIT_SWITCHED_TO_OPTIMIZED))
        return is_instrumented ? TIER_INSTRUMENTED : TIER_QUICK;
    if (trace->flags & (JIT_FLAG_DEBUG_CODE | JIT_FLAG_MIN_OPT))
        return TIER_UNOPTIMIZED;
    return is_instrumented ? TIER_OPTIMIZED_INSTRUMENTED : TIER_OPTIMIZED;
}

static struct call_target find_target(struct naming *naming, uint64_t address)
{
    const struct map_entry *helper = map_find(&naming->trace->helpers, address);
    const struct map_entry *method = map_find(&naming->trace->entry_points, address);
    if (helper)
        return (struct call_target){NULL, (enum helper_kind)helper->value};
    const struct method *callee = method ? naming_find(naming, method->value) : NULL;
    if (callee && callee->flags & METHOD_STUB && strcmp(callee->display, TAIL_DISPATCHER) == 0)
        return (struct call_target){NULL, HELPER_TAIL_DISPATCHER};
    return (struct call_target){callee, HELPER_ORDINARY};
}

// A target beyond a call's reach goes through a jump stub: `mov rax, TARGET` and `jmp rax`.
static struct call_target target_at(void *naming, uint64_t address, bool is_code)
{
    struct call_target target = find_target(naming, address);
    if (is_code)
        check_helpers_note_call(target, address);
    const uint8_t *stub = (const uint8_t *)address;
    if (target.method || target.helper || !is_code || stub[0] != 0x48 || stub[1] != 0xb8 ||
        stub[10] != 0xff || stub[11] != 0xe0)
        return target;
    memcpy(&address, stub + 2, sizeof(address));
    return find_target(naming, address);
}

static struct error *publish_trace(void *context)
{
    struct naming *naming = context;
    struct trace *trace = naming->trace;
    struct inline_history history = {0};
    naming_prepare(naming);
    TRY(inline_history_replay(naming, &history));
    if (naming->error)
        return NULL;
    struct record record = {
        .code_start = trace->code_start,
        .code_size = (uint32_t)trace->code.size,
        .tier = tier_of(trace),
        .is_collectible = coreclr_method_is_collectible(history.nodes.items[0].method),
        .nodes = history.nodes.items,
        .node_count = history.nodes.count,
        .pointed_to = history.pointed_to.items,
        .pointed_to_count = history.pointed_to.count,
    };
    TRY(coreclr_describe_frames(&trace->arena, &record, trace->code.data));

    tail_decisions_note_loops(trace, &history);
    struct variable_claims claims = coreclr_read_variables(&trace->arena, trace->variables);
    struct evidence evidence = {.code = trace->code,
                                .nodes = history.evidence.items,
                                .marks = trace->marks,
                                .mark_count = trace->mark_count,
                                .root_register_prefix = trace->root_register_prefix,
                                .arguments_placed = claims.arguments_placed,
                                .target_at = target_at,
                                .context = naming};
    attribute_code(&trace->arena, &evidence, &record);
    coreclr_describe_variables(&trace->arena, claims, &record);
    tail_decisions_add(naming, &history, &record);
    record.decisions = history.decisions.items;
    record.decision_count = history.decisions.count;
    if (!naming->error) {
        agent_publish(&record);
        check_helpers_note_code(&record);
        last.method_id = record.nodes[0].method->id;
    }
    return NULL;
}

static struct error *publish(struct trace *trace)
{
    if (trace->ran_out_of_memory)
        return &error_no_memory;
    struct naming naming = {trace, {.arena = &trace->arena}, NULL};
    struct error *error =
        trace->code.size ? arena_guard(&trace->arena, publish_trace, &naming) : NULL;
    if (error)
        error_destroy(naming.error);
    return error ? error : naming.error;
}

static void forget_last(void)
{
    trace_destroy(last.unpublished);
    last = (struct unconfirmed){0};
}

// Publishes now if it can: by the time the runtime reports a method, other threads may be running
// it.
static void jit_returned(struct trace *trace)
{
    // The runtime discards code whose calls turn out to be out of reach, and compiles it again.
    if (last.handle == trace->root.verdict.callee && last.method_id)
        agent_withdraw_code(last.method_id, last.code_start);
    forget_last();
    last = (struct unconfirmed){trace->root.verdict.callee, .code_start = trace->code_start};
    struct error *error = publish(trace);
    if (error)
        last.unpublished = trace;
    else
        trace_destroy(trace);
    error_destroy(error);
}

struct error *coreclr_watch_jit(void)
{
    return jit_observer_install(jit_returned);
}

void coreclr_compilation_finished(uintptr_t handle)
{
    struct error *error = NULL;
    if (last.handle != handle) {
        error = error_create("the JIT compiled a method unobserved");
    } else if (last.unpublished) {
        last.unpublished->code.data = (const uint8_t *)last.code_start;
        error = publish(last.unpublished);
    }
    if (error)
        agent_count_loss(error);
    forget_last();
}
