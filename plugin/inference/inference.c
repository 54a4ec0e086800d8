#include "plugin/inference/inference.h"

#include <sys/param.h>

#include "jit/base/memory.h"
#include "plugin/inference/matching.h"

struct inference {
    struct target_memory memory;
    struct arena arena;
    struct resolver resolver;
    uint64_t newest_module;
    struct map without_jumps; // addresses of precompiled code

    struct map outcomes; // by the address of the code
};

struct outcome_of_code {
    uint64_t root_id; // the address may pass to another method
    const struct record *record;
};

struct job {
    struct inference *inference;
    const struct record *given;
    const struct record *result;
};

struct error *inference_create(struct target_memory memory, struct inference **inference)
{
    *inference = memory_allocate(sizeof(**inference));
    if (!*inference)
        return &error_no_memory;
    (*inference)->memory = memory;
    return NULL;
}

static void forget(struct inference *inference)
{
    resolver_deinit(&inference->resolver);
    arena_deinit(&inference->arena);
    *inference = (struct inference){inference->memory, .without_jumps.arena = &inference->arena,

                                    .outcomes.arena = &inference->arena};
}

void inference_destroy(struct inference *inference)
{
    if (inference)
        forget(inference);
    memory_free(inference);
}

struct update {
    struct inference *inference;
    struct map modules; // by id
};

static struct error *start_resolver(void *context)
{
    struct update *update = context;
    resolver_init(&update->inference->resolver, &update->inference->arena, &update->modules);
    return NULL;
}

struct error *inference_update(struct inference *inference, struct module_list modules)
{
    AUTO_ARENA struct arena scratch = {0};
    struct update update = {inference, {.arena = &scratch}};
    uint64_t newest = 0;
    for (uint32_t index = 0; index < modules.count; index++) {
        const struct module *module = modules.items[index];
        struct map_entry *entry = map_insert(&update.modules, module->id);
        if (!entry)
            return &error_no_memory;
        entry->pointer = (void *)module;
        newest = MAX(newest, module->id);
    }
    if (update.modules.count == inference->resolver.count && newest == inference->newest_module)
        return NULL;
    // A new module may hold methods that were known only by name.
    forget(inference);
    struct error *error = arena_guard(&inference->arena, start_resolver, &update);
    if (error)
        forget(inference);
    else
        inference->newest_module = newest;
    return error;
}

// From the file, as a core may lack the image.
static struct bytes precompiled_code(const struct known_assembly *home, uint64_t start,
                                     uint32_t size)
{
    uint64_t rva = start - home->module->base;
    struct reader reader = reader_at(pe_bytes_at(&home->assembly.image, (uint32_t)rva), 0);
    return rva <= UINT32_MAX ? reader_bytes(&reader, size) : (struct bytes){0};
}

static bool read_precompiled(struct inference *inference, const struct record *record,
                             struct matching *matching)
{
    struct known_assembly *home = matching->root->home;
    const struct pe_image *image = &home->assembly.image;
    struct bytes code = precompiled_code(home, record->code_start, record->code_size);
    uint32_t rva = (uint32_t)(record->code_start - home->module->base);
    uint32_t function = ready_function_at(image, rva);
    if (!code.size || function == NO_FUNCTION ||
        !machine_calls_find(matching->arena, code, &matching->calls))
        return false;
    error_destroy(ready_statements(image, function, matching->arena, &matching->statements));
    struct import *targets = ARENA_NEW(matching->arena, struct import, matching->calls.count);
    for (uint32_t index = 0; index < matching->calls.count; index++) {
        int64_t cell = matching->calls.items[index].cell;
        if (cell != NO_CELL)
            targets[index] = image_import(&inference->resolver, home, (uint32_t)(rva + cell));
        else if (matching->calls.items[index].is_through_table)
            targets[index].kind = IMPORT_NONE;
    }
    matching->targets = targets;
    matching->knows_targets = true;
    return true;
}

// The spans of code that was compiled before the library arrived are the runtime's statements.
static bool read_compiled(struct inference *inference, const struct record *record,
                          struct matching *matching)
{
    uint8_t *code = ARENA_NEW(matching->arena, uint8_t, record->code_size);
    struct target_memory memory = inference->memory;
    if (!memory.read(memory.context, record->code_start, code, record->code_size) ||
        !machine_calls_find(matching->arena, (struct bytes){code, record->code_size},
                            &matching->calls))
        return false;
    struct statement_mark *marks =
        ARENA_NEW(matching->arena, struct statement_mark, record->span_count);
    for (uint32_t index = 0; index < record->span_count; index++)
        marks[index] = (struct statement_mark){record->spans[index].offset,
                                               record->spans[index].shown.il_offset};
    matching->statements = (struct statement_map){marks, record->span_count};
    matching->targets = ARENA_NEW(matching->arena, struct import, matching->calls.count);
    return true;
}

static bool makes_tail_call(struct machine_calls calls)
{
    for (uint32_t index = 0; index < calls.count; index++)
        if (calls.items[index].is_tail_jump)
            return true;
    return false;
}

static const struct record *infer(struct inference *inference, const struct record *given)
{
    struct resolver *resolver = &inference->resolver;
    struct arena *arena = &inference->arena;
    const struct method *root = given->nodes[0].method;
    struct known_assembly *home = resolver_assembly(resolver, root->module);
    struct call_tree tree;
    struct matching matching = {arena, home ? resolver_method(resolver, home, root->token) : NULL,
                                &tree};
    // Code that was precompiled into a native library has no tables in its assembly.
    bool is_precompiled = given->tier == TIER_PRECOMPILED && root->module && root->module->base;
    if (!matching.root || matching.root->home != home ||
        !(is_precompiled ? read_precompiled : read_compiled)(inference, given, &matching))
        return NULL;
    struct method_set inlinees = {0};
    bool inlines_nothing = given->tier == TIER_UNOPTIMIZED || given->tier == TIER_QUICK ||
                           given->tier == TIER_INSTRUMENTED;
    bool knows_inlinees =
        is_precompiled ? image_inlinees(resolver, matching.root, &inlinees) : inlines_nothing;
    // Only a compiler with a profile guesses, and code in a native library had none.
    matching.may_hide_guesses =
        !knows_inlinees && (is_precompiled || given->tier != TIER_PRECOMPILED);
    // Reference types show as the parameters that they stand for.
    bool is_canonical = strcmp(root->display, matching.root->method.display) == 0;
    call_tree_build(&tree, resolver, matching.root, is_canonical,
                    knows_inlinees ? &inlinees : NULL);

    // The root keeps its id and its generic arguments, in memory that outlasts the target's.
    struct method *instance = arena_copy(arena, &matching.root->method, sizeof(*instance));
    instance->id = root->id;
    instance->display = arena_copy_string(arena, root->display);
    instance->parameters = arena_copy_string(arena, root->parameters);
    tree.nodes.items[0].method = instance;
    if (makes_tail_call(matching.calls))
        pointers_add_to(resolver, matching.root, &tree.pointed_to);

    struct code_region *regions =
        arena_copy(arena, given->regions, given->region_count * sizeof(*regions));
    for (uint32_t index = 0; index < given->region_count; index++)
        regions[index].rule_count = 0;
    struct record record = {
        .code_start = given->code_start,
        .code_size = given->code_size,
        .tier = given->tier,
        .nodes = tree.nodes.items,
        .node_count = tree.nodes.count,
        .regions = regions,
        .region_count = given->region_count,
        .pointed_to = tree.pointed_to.items,
        .pointed_to_count = tree.pointed_to.count,
    };
    return matching_describe(&matching, &record) ? arena_copy(arena, &record, sizeof(record))
                                                 : NULL;
}

static struct error *complete(void *context)
{
    struct job *job = context;
    struct inference *inference = job->inference;
    uint64_t root_id = job->given->nodes[0].method->id;
    const struct map_entry *entry = map_find(&inference->outcomes, job->given->code_start);
    const struct outcome_of_code *known = entry ? entry->pointer : NULL;
    if (!known || known->root_id != root_id) {
        struct outcome_of_code outcome = {root_id, infer(inference, job->given)};
        known = arena_copy(&inference->arena, &outcome, sizeof(outcome));
        map_insert(&inference->outcomes, job->given->code_start)->pointer = (void *)known;
    }
    job->result = known->record;
    return NULL;
}

const struct record *inference_complete(struct inference *inference, const struct record *record)
{
    struct job job = {inference, record};
    if (record && record->may_hide_inlinees && record->code_start && inference->resolver.count)
        error_destroy(arena_guard(&inference->arena, complete, &job));
    return job.result ? job.result : record;
}

// Of the compilers that put code in a library of its own, none makes a tail call unasked.
static bool may_jump_out(const struct known_assembly *home, const struct code *code)
{
    if (home->module->base) {
        struct bytes bytes = precompiled_code(home, code->start, code->size);
        return !bytes.size || machine_code_may_jump_out(bytes);
    }
    struct il_body body;
    error_destroy(assembly_method_body(&home->assembly, code->root->token, &body));
    struct il_instruction instruction;
    for (uint32_t at = 0; il_decode(body.code, at, &instruction); at += instruction.size)
        if (instruction.opcode == IL_TAIL || instruction.opcode == IL_JMP)
            return true;
    return false;
}

bool inference_may_tail_call(struct inference *inference, const struct code *code)
{
    if (code->tier != TIER_PRECOMPILED || !code->start)
        return true;
    if (map_find(&inference->without_jumps, code->start))
        return false;
    const struct known_assembly *home = resolver_assembly(&inference->resolver, code->root->module);
    if (!(code->root->flags & METHOD_STUB) && (!home || may_jump_out(home, code)))
        return true;
    map_insert(&inference->without_jumps, code->start);
    return false;
}

struct resolver *inference_resolver(struct inference *inference)
{
    return inference->resolver.count ? &inference->resolver : NULL;
}

struct lineage_job {
    struct inference *inference;
    const struct method *method;
    const struct lineage *result;
};

static struct error *find_lineage(void *context)
{
    struct lineage_job *job = context;
    job->result = lineage_read(&job->inference->resolver, job->method);
    return NULL;
}

const struct lineage *inference_lineage(struct inference *inference, const struct method *method)
{
    struct lineage_job job = {inference, method};
    if (inference->resolver.count)
        error_destroy(arena_guard(&inference->arena, find_lineage, &job));
    return job.result;
}

struct definition_job {
    struct resolver *resolver;
    const struct method *method;
    const struct known_method *result;
    struct method_set *inlinees; // NULL if they are not wanted
};

static struct error *find_definition(void *context)
{
    struct definition_job *job = context;
    struct known_assembly *home = resolver_assembly(job->resolver, job->method->module);
    if (home && token_table(job->method->token) == TABLE_METHOD_DEF)
        job->result = resolver_method(job->resolver, home, job->method->token);
    if (job->result && job->inlinees)
        image_inlinees(job->resolver, job->result, job->inlinees);
    return NULL;
}

static const struct known_method *look_up(struct inference *inference, const struct method *method,
                                          struct method_set *inlinees)
{
    struct definition_job job = {&inference->resolver, method, .inlinees = inlinees};
    if (inference->resolver.count)
        error_destroy(arena_guard(&inference->arena, find_definition, &job));
    return job.result;
}

const struct known_method *inference_definition(struct inference *inference,
                                                const struct method *method)
{
    return look_up(inference, method, NULL);
}

struct method_set inference_inlinees(struct inference *inference, const struct method *method)
{
    struct method_set inlinees = {0};
    look_up(inference, method, &inlinees);
    return inlinees;
}
