// The runtime gives the JIT an ICorJitInfo object for each compilation. For that long we point the
// object at a copy of its table, in which the calls that interest us lead here first. The runtime's
// C++ exceptions unwind through these functions, so none holds anything across the real call.
#include "jit/coreclr/jit_observer.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "jit/base/memory.h"
#include "jit/coreclr/il_cursor.h"
#include "jit/coreclr/jit_signature.h"
#include "jit/coreclr/methods.h"
#include "jit/coreclr/profiler_class.h"
#include "jit/coreclr/types.h"

enum {
    TABLE_HEADER = 2, // the Itanium ABI's offset and type words before the first slot
    TABLE_SLOTS = 256,
    DELEGATE_TARGET_OFFSET = 0x18,
};

struct compilation {
    void **info;
    void *real_table;
    struct trace *trace;
    struct compilation *outer; // loading a type can run code that must be compiled in turn
    struct jit_allocation allocation;
};

static const struct jit_interface *interface;
static int (*real_compile)(void *, void **, struct jit_method_info *, unsigned, uint8_t **,
                           uint32_t *);
static void (*on_compiled)(struct trace *);
static bool runtime_keeps_rich_mappings;

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static void **_Atomic real_table;
static void *watched_table[TABLE_HEADER + TABLE_SLOTS];

static _Thread_local struct compilation *current;

#define REAL(call, hook) ((__typeof__(hook) *)real_table[interface->slots[call]])

static void set_method_attribs(void *self, uintptr_t method, uint32_t flags)
{
    REAL(JIT_SET_METHOD_ATTRIBS, set_method_attribs)(self, method, flags);
    if (method == current->trace->root.verdict.callee)
        current->trace->switches |= flags;
}

static bool get_method_info(void *self, uintptr_t method, struct jit_method_info *info,
                            uintptr_t context)
{
    bool found = REAL(JIT_GET_METHOD_INFO, get_method_info)(self, method, info, context);
    if (found)
        trace_add_body(current->trace, method, (struct bytes){info->il, info->il_size});
    return found;
}

static int32_t can_inline(void *self, uintptr_t caller, uintptr_t callee)
{
    current->trace->asking_runtime = true;
    current->trace->last_asked = callee;
    int32_t result = REAL(JIT_CAN_INLINE, can_inline)(self, caller, callee);
    current->trace->asking_runtime = false;
    return result;
}

static void begin_inlining(void *self, uintptr_t caller, uintptr_t callee)
{
    REAL(JIT_BEGIN_INLINING, begin_inlining)(self, caller, callee);
    current->trace->asking_runtime = false; // in case canInline threw
    trace_begin_inlining(current->trace, callee);
}

static void report_inlining_decision(void *self, uintptr_t caller, uintptr_t callee, int32_t result,
                                     const char *reason)
{
    REAL(JIT_REPORT_INLINING_DECISION, report_inlining_decision)
    (self, caller, callee, result, reason);
    trace_add_inlining_verdict(
        current->trace,
        (struct trace_verdict){.callee = callee, .result = result, .reason = reason});
}

static void report_tail_call_decision(void *self, uintptr_t caller, uintptr_t callee,
                                      bool is_explicit, int32_t result, const char *reason)
{
    REAL(JIT_REPORT_TAIL_CALL_DECISION, report_tail_call_decision)
    (self, caller, callee, is_explicit, result, reason);
    trace_add_tail_verdict(
        current->trace,
        (struct trace_verdict){.callee = callee, .result = result, .reason = reason});
}

static void get_eh_info(void *self, uintptr_t method, uint32_t index, struct jit_clause *clause)
{
    REAL(JIT_GET_EH_INFO, get_eh_info)(self, method, index, clause);
    trace_add_block(current->trace, method, index, clause);
}

static void get_method_vtable_offset(void *self, uintptr_t method, uint32_t *chunk, uint32_t *slot,
                                     bool *is_relative)
{
    REAL(JIT_GET_METHOD_VTABLE_OFFSET, get_method_vtable_offset)
    (self, method, chunk, slot, is_relative);
    trace_set(current->trace, &current->trace->table_slots, method, *slot);
}

static bool resolve_virtual_method(void *self, struct jit_devirtualization *question)
{
    bool resolved = REAL(JIT_RESOLVE_VIRTUAL_METHOD, resolve_virtual_method)(self, question);
    trace_add_devirtualization(current->trace, question->virtual_method,
                               resolved ? question->target : 0);
    return resolved;
}

static void add_token(struct trace_token *token, const void *return_address, const void *answer)
{
    struct il_question question = {return_address, answer, current,
                                   trace_current_import(current->trace)->il, token->token};
    token->fact.il_offset = il_cursor_find(&question);
    if (token->fact.il_offset != NO_IL_OFFSET)
        token->fact.il_offset--; // from the operand to the last byte of the opcode
    trace_add_token(current->trace, token);
}

static void resolve_token(void *self, struct jit_resolved_token *resolved)
{
    REAL(JIT_RESOLVE_TOKEN, resolve_token)(self, resolved);
    if (resolved->method || resolved->field)
        return;
    struct trace_token token = {.token = resolved->token,
                                .fact = {.kind = FACT_TYPE, .type_handle = resolved->type}};
    token.fact.is_plain_value_type = coreclr_type_is_plain_value(resolved->type);
    add_token(&token, __builtin_return_address(0), resolved);
}

static void find_sig(void *self, uintptr_t module, uint32_t signature_token, uintptr_t context,
                     struct jit_signature *signature)
{
    REAL(JIT_FIND_SIG, find_sig)(self, module, signature_token, context, signature);
    struct trace_token token = {.token = signature_token, .fact = jit_signature_fact(signature)};
    token.fact.dispatch = DISPATCH_INDIRECT;
    add_token(&token, __builtin_return_address(0), signature);
}

static void get_field_info(void *self, struct jit_resolved_token *resolved, uintptr_t caller,
                           uint32_t flags, struct jit_field_info *info)
{
    REAL(JIT_GET_FIELD_INFO, get_field_info)(self, resolved, caller, flags, info);
    struct trace_token token = {.token = resolved->token,
                                .fact = {.kind = info->accessor == JIT_FIELD_INSTANCE
                                                     ? FACT_INSTANCE_FIELD
                                                     : FACT_STATIC_FIELD,
                                         .type_handle = resolved->type,
                                         .field_offset = info->offset}};
    if (info->accessor == JIT_FIELD_STATIC_ADDRESS)
        token.fact.static_address = info->lookup.address;
    add_token(&token, __builtin_return_address(0), resolved);
}

static void get_call_info(void *self, struct jit_resolved_token *resolved,
                          struct jit_resolved_token *constraint, uintptr_t caller, uint32_t flags,
                          struct jit_call_info *info)
{
    REAL(JIT_GET_CALL_INFO, get_call_info)(self, resolved, constraint, caller, flags, info);
    struct trace_token token = {.token = resolved->token,
                                .fact = jit_signature_fact(&info->signature),
                                .callee = info->method,
                                .takes_address = flags & JIT_CALLING_FOR_POINTER};
    token.fact.type_handle = resolved->type;
    token.fact.may_be_expanded = info->method_flags & JIT_METHOD_INTRINSIC;
    token.fact.target_is_looked_up = info->kind == JIT_CALL_KIND_CODE_POINTER;
    token.fact.dispatch = info->kind >= JIT_CALL_KIND_STUB ? DISPATCH_VIRTUAL : DISPATCH_DIRECT;
    if (info->method_flags & JIT_METHOD_DELEGATE_INVOKE) {
        token.fact.dispatch = DISPATCH_INDIRECT;
        token.fact.table_displacement = DELEGATE_TARGET_OFFSET;
    }
    if (info->kind == JIT_CALL_KIND_STUB && !info->needs_runtime_lookup)
        token.fact.dispatch_cell = info->lookup.address;
    add_token(&token, __builtin_return_address(0), resolved);
}

// The runtime takes these arrays over, so each is copied first.
static void set_boundaries(void *self, uintptr_t method, uint32_t count,
                           struct jit_mapping *mappings)
{
    // Rich mappings come later and replace these, unless the process started without them.
    struct trace *trace = current->trace;
    trace->marks = ARENA_NEW(&trace->arena, struct code_mark, count);
    trace->ran_out_of_memory |= !trace->marks;
    trace->mark_count = 0;
    for (uint32_t index = 0; trace->marks && index < count; index++) {
        const struct jit_mapping *mapping = &mappings[index];
        if (mapping->il_offset < trace->root.il.size &&
            !(mapping->source & JIT_SOURCE_CALL_INSTRUCTION))
            trace->marks[trace->mark_count++] =
                (struct code_mark){mapping->native_offset, 0, mapping->il_offset};
    }
    REAL(JIT_SET_BOUNDARIES, set_boundaries)(self, method, count, mappings);
}

static void set_vars(void *self, uintptr_t method, uint32_t count, void *variables)
{
    size_t size = (size_t)count * JIT_NATIVE_VARIABLE_SIZE;
    current->trace->variables = (struct bytes){trace_copy(current->trace, variables, size), size};
    REAL(JIT_SET_VARS, set_vars)(self, method, count, variables);
}

static bool is_collectible(uintptr_t handle)
{
    const struct method *method = NULL;
    error_destroy(coreclr_method_find(handle, &method));
    return method && coreclr_method_is_collectible(method);
}

static void report_rich_mappings(void *self, struct jit_tree_node *tree, uint32_t tree_size,
                                 struct jit_rich_mapping *mappings, uint32_t count)
{
    struct trace *trace = current->trace;
    trace->tree = trace_copy(trace, tree, tree_size * sizeof(*tree));
    trace->tree_size = tree_size;
    trace->marks = ARENA_NEW(&trace->arena, struct code_mark, count);
    trace->ran_out_of_memory |= !trace->marks;
    trace->mark_count = count;
    for (uint32_t index = 0; trace->marks && index < count; index++)
        trace->marks[index] = (struct code_mark){mappings[index].native_offset,
                                                 mappings[index].node, mappings[index].il_offset};
    if (runtime_keeps_rich_mappings && !is_collectible(trace->root.verdict.callee)) {
        REAL(JIT_REPORT_RICH_MAPPINGS, report_rich_mappings)
        (self, tree, tree_size, mappings, count);
        return;
    }
    // The runtime would keep these for good: a kilobyte a method, and without bound for code that
    // comes and goes.
    void (*free_array)(void *, void *) = real_table[interface->slots[JIT_FREE_ARRAY]];
    free_array(self, tree);
    free_array(self, mappings);
}

static enum helper_kind kind_of_helper(uint32_t helper)
{
    if (helper == interface->throw_helper || helper == interface->throw_helper + 1U)
        return HELPER_THROW;
    if (helper - interface->cast_helper < JIT_CAST_HELPER_COUNT)
        return HELPER_CAST;
    if (helper == interface->bounds_helper)
        return HELPER_FAILED_BOUNDS;
    if (helper == interface->bounds_helper + 1U || helper == interface->bounds_helper + 2U)
        return HELPER_FAILED_ARITHMETIC;
    return HELPER_ORDINARY;
}

static uint64_t get_helper_ftn(void *self, uint32_t helper, void *result, uintptr_t *method)
{
    uint64_t returned = REAL(JIT_GET_HELPER_FTN, get_helper_ftn)(self, helper, result, method);
    if (kind_of_helper(helper) == HELPER_ORDINARY || !result)
        return returned;
    uint64_t address = interface->helpers_are_looked_up ? ((struct jit_lookup *)result)->address
                       : returned                       ? returned
                                                        : *(uint64_t *)result;
    trace_set(current->trace, &current->trace->helpers, address, kind_of_helper(helper));
    return returned;
}

static void get_function_entry_point(void *self, uintptr_t method, struct jit_lookup *lookup,
                                     uint32_t flags)
{
    REAL(JIT_GET_FUNCTION_ENTRY_POINT, get_function_entry_point)(self, method, lookup, flags);
    trace_set(current->trace, &current->trace->entry_points, lookup->address, method);
}

static void get_function_fixed_entry_point(void *self, uintptr_t method, bool is_unsafe,
                                           struct jit_lookup *lookup)
{
    REAL(JIT_GET_FUNCTION_FIXED_ENTRY_POINT, get_function_fixed_entry_point)
    (self, method, is_unsafe, lookup);
    trace_add_alias(current->trace, ANY_DELEGATE, method);
    trace_set(current->trace, &current->trace->entry_points, lookup->address, method);
}

static void get_address_of_pinvoke_target(void *self, uintptr_t method, struct jit_lookup *lookup)
{
    REAL(JIT_GET_ADDRESS_OF_PINVOKE_TARGET, get_address_of_pinvoke_target)(self, method, lookup);
    trace_set(current->trace, &current->trace->entry_points, lookup->address, method);
}

static void alloc_mem(void *self, struct jit_allocation *allocation)
{
    REAL(JIT_ALLOC_MEM, alloc_mem)(self, allocation);
    current->allocation = *allocation;
}

static uint32_t get_jit_flags(void *self, struct jit_flags *flags, uint32_t size)
{
    uint32_t written = REAL(JIT_GET_JIT_FLAGS, get_jit_flags)(self, flags, size);
    current->trace->flags = flags->flags;
    return written;
}

static void *const hooks[JIT_CALL_COUNT] = {
    [JIT_SET_METHOD_ATTRIBS] = set_method_attribs,
    [JIT_GET_METHOD_INFO] = get_method_info,
    [JIT_CAN_INLINE] = can_inline,
    [JIT_BEGIN_INLINING] = begin_inlining,
    [JIT_REPORT_INLINING_DECISION] = report_inlining_decision,
    [JIT_REPORT_TAIL_CALL_DECISION] = report_tail_call_decision,
    [JIT_GET_EH_INFO] = get_eh_info,
    [JIT_GET_METHOD_VTABLE_OFFSET] = get_method_vtable_offset,
    [JIT_RESOLVE_VIRTUAL_METHOD] = resolve_virtual_method,
    [JIT_RESOLVE_TOKEN] = resolve_token,
    [JIT_FIND_SIG] = find_sig,
    [JIT_GET_FIELD_INFO] = get_field_info,
    [JIT_SET_BOUNDARIES] = set_boundaries,
    [JIT_SET_VARS] = set_vars,
    [JIT_REPORT_RICH_MAPPINGS] = report_rich_mappings,
    [JIT_GET_HELPER_FTN] = get_helper_ftn,
    [JIT_GET_FUNCTION_ENTRY_POINT] = get_function_entry_point,
    [JIT_GET_FUNCTION_FIXED_ENTRY_POINT] = get_function_fixed_entry_point,
    [JIT_GET_ADDRESS_OF_PINVOKE_TARGET] = get_address_of_pinvoke_target,
    [JIT_GET_CALL_INFO] = get_call_info,
    [JIT_ALLOC_MEM] = alloc_mem,
    [JIT_GET_JIT_FLAGS] = get_jit_flags,
};

// False for an object of another class than the first, such as another tool's wrapper.
static bool can_watch(void **table)
{
    if (!real_table) {
        pthread_mutex_lock(&table_lock);
        if (!real_table) {
            memcpy(watched_table, table - TABLE_HEADER, sizeof(watched_table));
            for (size_t call = 0; call < JIT_CALL_COUNT; call++) {
                if (hooks[call])
                    watched_table[TABLE_HEADER + interface->slots[call]] = hooks[call];
            }
            real_table = table;
        }
        pthread_mutex_unlock(&table_lock);
    }
    return table == real_table;
}

static void leave_compilation(struct compilation *compilation)
{
    *compilation->info = compilation->real_table;
    current = compilation->outer;
    on_compiled(compilation->trace);
}

static int compile_method(void *jit, void **info, struct jit_method_info *method, unsigned flags,
                          uint8_t **code, uint32_t *code_size)
{
    struct trace *trace = can_watch(*info) ? trace_create(interface, method) : NULL;
    if (!trace)
        return real_compile(jit, info, method, flags, code, code_size);
    trace->root_register_prefix = jit_signature_fact(&method->signature).register_prefix;
    struct compilation compilation
        __attribute__((cleanup(leave_compilation))) = {info, *info, trace, current};
    current = &compilation;
    *info = &watched_table[TABLE_HEADER];
    int result = real_compile(jit, info, method, flags, code, code_size);
    if (result == 0 && compilation.allocation.code == *code) {
        trace->code_start = (uintptr_t)*code;
        trace_finish(trace, (struct bytes){compilation.allocation.writable_code, *code_size});
    }
    return result;
}

struct error *jit_observer_install(void (*compiled)(struct trace *))
{
    on_compiled = compiled;
    const char *setting = getenv(RICH_MAPPINGS_VARIABLE);
    runtime_keeps_rich_mappings = !setting || strcmp(setting, RICH_MAPPINGS_ONLY_FOR_US) != 0;
    void **slot;
    TRY(jit_interface_find(&interface, &slot));
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    void *page = (char *)slot - (uintptr_t)slot % page_size;
    if (mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0)
        return error_create("the JIT cannot be watched: %s", strerror(errno));
    real_compile = *slot;
    __atomic_store_n(slot, compile_method, __ATOMIC_RELEASE);
    mprotect(page, page_size, PROT_READ);
    return NULL;
}
