#include "jit/coreclr/precompiled.h"

#include <pthread.h>

#include "jit/agent/agent.h"
#include "jit/agent/debugger.h"
#include "jit/agent/patterns.h"
#include "jit/coreclr/check_helpers.h"
#include "jit/coreclr/frames.h"
#include "jit/coreclr/inliners.h"
#include "jit/coreclr/instances.h"
#include "jit/coreclr/methods.h"
#include "jit/coreclr/runtime.h"
#include "jit/coreclr/statements.h"
#include "jit/metadata/ready_to_run.h"

struct binding {
    const struct method *method;
    struct coreclr_module *module; // whose image holds the code
    uint32_t function;
    uint64_t code_start; // once it is published
    struct arena arena;
};

// Guards each module's `published`. It is held as briefly as the agent's.
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

static const struct runtime_function *functions_from(const struct coreclr_module *module,
                                                     uint32_t function, uint32_t *count)
{
    struct bytes table = ready_section(&module->assembly.image, READY_FUNCTIONS);
    size_t total = table.size / sizeof(struct runtime_function);
    *count = function < total ? (uint32_t)(total - function) : 0;
    return *count ? (const struct runtime_function *)table.data + function : NULL;
}

// The callback does not say where the code is, and the method does not know yet.
static struct error *locate(struct binding *binding)
{
    uint32_t token = binding->method->token;
    struct coreclr_module *own = (struct coreclr_module *)binding->method->module;
    if (!own)
        return error_create("a precompiled method belongs to no module");
    binding->module = own;
    binding->function = ready_method_function(&own->assembly.image, token);
    if (binding->function == NO_FUNCTION)
        TRY(instances_find(own, coreclr_method_handle(binding->method), &binding->arena,
                           &binding->function));
    if (binding->function != NO_FUNCTION)
        return NULL;
    return error_create("the precompiled code of %s is not in the image of %s",
                        binding->method->display, own->module.name);
}

static struct error *add_lines(struct binding *binding, struct record *record,
                               struct sequence_points points)
{
    struct statement_map map;
    TRY(ready_statements(&binding->module->assembly.image, binding->function, &binding->arena,
                         &map));
    spans_from_statements(&binding->arena, record, map, points);
    return NULL;
}

// Threads race to bind a method, and none of them may run it before its record is out.
static struct error *publish_once(const struct binding *binding, const struct record *record)
{
    pthread_mutex_lock(&lock);
    struct map_entry *entry = map_insert(&binding->module->published, record->code_start);
    if (entry && !entry->value) {
        entry->value = true;
        agent_publish(record);
        check_helpers_note_code(record);
    }
    pthread_mutex_unlock(&lock);
    return entry ? NULL : &error_no_memory;
}

static struct error *publish(void *context)
{
    struct binding *binding = context;
    TRY(locate(binding));
    uint32_t available = 0;
    const struct runtime_function *rows =
        functions_from(binding->module, binding->function, &available);
    uint64_t base = binding->module->module.base;
    if (!rows)
        return error_create("the image has no code for %s", binding->method->display);
    // Only the exception clauses tell a method's funclets from the methods after it in the table.
    struct bytes clause_bytes = ready_clauses(&binding->module->assembly.image, rows->begin);
    const struct ready_clause *clauses =
        arena_copy(&binding->arena, clause_bytes.data, clause_bytes.size);
    size_t clause_count = clause_bytes.size / sizeof(*clauses);
    uint32_t count = 1;
    for (size_t index = 0; index < clause_count; index++)
        while (count < available && rows[count].begin - rows->begin <= clauses[index].handler_start)
            count++;

    struct sequence_points points = coreclr_method_points(binding->method);
    struct inline_node root = {
        binding->method, {NO_NODE, NO_IL_OFFSET}, sequence_points_find(points, 0)};
    struct record record = {
        .code_start = base + rows->begin,
        .code_size = rows[count - 1].end - rows->begin,
        .tier = TIER_PRECOMPILED,
        .may_hide_inlinees = true,
        .is_collectible = coreclr_method_is_collectible(binding->method),
        .nodes = &root,
        .node_count = 1,
    };
    TRY(coreclr_describe_functions(&binding->arena, &record, binding->module->assembly.image.bytes,
                                   rows, count));
    for (size_t index = 0; index < clause_count; index++)
        coreclr_describe_clause(&record, clauses[index].flags, clauses[index].type_or_filter);
    if (points.count)
        TRY(add_lines(binding, &record, points));
    TRY(publish_once(binding, &record));
    binding->code_start = record.code_start;
    return NULL;
}

static struct error *offer(struct binding *binding, struct bytes patterns, bool *is_refused)
{
    const struct method *method = binding->method;
    struct coreclr_module *module = (struct coreclr_module *)method->module;
    bool holds_copy = false;
    if (module)
        TRY(inliners_hold_awaited(module, method->token, patterns, &holds_copy));
    bool may_lack_record =
        !module || ready_method_function(&module->assembly.image, method->token) == NO_FUNCTION;
    if (!holds_copy && !(may_lack_record && patterns_match_definition(
                                                patterns, method, coreclr_method_points(method))))
        return NULL;
    error_destroy(arena_guard(&binding->arena, publish, binding));
    if (holds_copy || !binding->code_start)
        *is_refused = debugger_refuses_precompiled(binding->code_start, method->display);
    return NULL;
}

bool coreclr_precompiled_code_suits_debugger(uintptr_t handle)
{
    struct bytes patterns = debugger_patterns();
    if (!patterns.size)
        return true;
    struct arena_room room;
    struct binding binding = {.arena = arena_in(&room)};
    bool is_refused = false;
    struct error *error = coreclr_method_find(handle, &binding.method);
    if (!error)
        error = offer(&binding, patterns, &is_refused);
    arena_deinit(&binding.arena);
    if (error)
        agent_count_loss(error);
    return !is_refused;
}

void coreclr_precompiled_code_found(uintptr_t handle)
{
    struct arena_room room;
    struct binding binding = {.arena = arena_in(&room)};
    struct error *error = coreclr_method_find(handle, &binding.method);
    if (!error)
        error = arena_guard(&binding.arena, publish, &binding);
    arena_deinit(&binding.arena);
    if (error)
        agent_count_loss(error);
}

// The runtime gives a handle only for a method that it has loaded, and no other can have run.
void coreclr_publish_precompiled_imports(uintptr_t module_handle)
{
    struct coreclr_module *module;
    struct error *error = coreclr_module_find(module_handle, &module);
    if (error) {
        agent_count_loss(error);
        return;
    }
    const struct metadata *metadata = &module->assembly.metadata;
    for (uint32_t row = token_make(TABLE_IMPL_MAP, 1); metadata_has(metadata, row); row++) {
        uint32_t token = metadata_get(metadata, IMPL_MAP_MEMBER, row);
        uintptr_t handle = 0;
        if (ready_method_function(&module->assembly.image, token) != NO_FUNCTION &&
            INFO_CALL(GET_FUNCTION_FROM_TOKEN, module_handle, token, &handle) == COM_OK && handle)
            coreclr_precompiled_code_found(handle);
    }
}
