#include "plugin/inference/value_flow.h"

#include <sys/param.h>

#include "jit/metadata/signature.h"
#include "jit/values/local_names.h"

struct job {
    void (*work)(struct job *job);
    const struct method *method;
    struct il_runner runner;
    const struct known_method *known; // the method, if its IL can be read
    bool is_ruled_out;

    sighting_list sightings;
    struct known_variable *variables; // room for one a sighting
    struct known_frame frame;
    struct known_call call;
    uint32_t il_offset;
};

void value_flow_deinit(struct value_flow *flow)
{
    arena_deinit(&flow->scratch);
}

static struct error *work_on_method(void *context)
{
    struct job *job = context;
    job->known = resolver_definition(job->runner.resolver, job->method);
    job->work(job);
    return NULL;
}

static struct error *guard_scratch(void *context)
{
    struct job *job = context;
    return arena_guard(job->runner.scratch, work_on_method, job);
}

static bool run_job(struct value_flow *flow, struct job *job)
{
    struct resolver *resolver = inference_resolver(flow->inference);
    job->runner = (struct il_runner){resolver, &flow->scratch, flow->heap, &flow->budget};
    struct error *error = resolver ? arena_guard(resolver->arena, guard_scratch, job) : NULL;
    flow->scratch.escape = NULL; // a failure of the resolver's passes its guard by
    arena_reset(&flow->scratch);
    bool is_done = resolver && !error;
    error_destroy(error);
    return is_done;
}

static bool find_argument(const struct known_method *method, const char *name, uint32_t *index)
{
    bool has_this = !(method->method.flags & METHOD_STATIC);
    const struct metadata *metadata = &method->home->assembly.metadata;
    struct token_range rows = metadata_list(metadata, METHOD_DEF_PARAMS, method->method.token);
    uint32_t matches = has_this && strcmp(name, "this") == 0;
    *index = 0;
    for (uint32_t row = rows.first; row < rows.end; row++) {
        uint32_t sequence = metadata_get(metadata, PARAM_SEQUENCE, row); // zero is the result
        if (sequence && strcmp(metadata_string(metadata, PARAM_NAME, row), name) == 0) {
            *index = sequence - 1 + has_this;
            matches++;
        }
    }
    return matches == 1;
}

static bool find_local(named_locals locals, const char *name, uint32_t *index)
{
    uint32_t matches = 0;
    for (uint32_t at = 0; at < locals.count; at++) {
        if (strcmp(locals.items[at].name, name) == 0) {
            *index = locals.items[at].index;
            matches++;
        }
    }
    return matches == 1;
}

static void number_variables(struct job *job)
{
    if (!job->known)
        return;
    named_locals locals =
        local_names_read(job->runner.scratch, &job->known->home->assembly, job->method->token);
    uint32_t count = 0;
    for (uint32_t index = 0; index < job->sightings.count; index++) {
        const struct sighting *sighting = &job->sightings.items[index];
        struct known_variable *variable = &job->variables[count];
        *variable = (struct known_variable){sighting->is_argument, .value = sighting->number};
        if (sighting->number.kind != KNOWN_INTEGER)
            variable->value =
                known_object_at(job->runner.resolver, job->runner.heap, sighting->reference);
        count += sighting->is_argument ? find_argument(job->known, sighting->name, &variable->index)
                                       : find_local(locals, sighting->name, &variable->index);
    }
    job->frame.variables = (struct known_variables){job->variables, count};
    job->frame.arguments = il_run_constant_arguments(job->runner, job->known, job->frame.variables);
}

struct known_frame value_flow_sight(struct value_flow *flow, struct arena *arena,
                                    const struct method *method, sighting_list sightings)
{
    struct job job = {number_variables, method, .sightings = sightings,
                      .variables = ARENA_NEW(arena, struct known_variable, sightings.count + 1)};
    return sightings.count && run_job(flow, &job) ? job.frame : (struct known_frame){0};
}

// Takes a type off the signature. A struct may travel in any number of registers, or by a hidden
// pointer.
static bool is_scalar(struct reader *signature, enum element_type *element)
{
    struct reader head = *signature;
    *element = signature_element(&head);
    enum element_type kind =
        *element == ELEMENT_GENERIC_INSTANCE ? signature_element(&head) : *element;
    signature_skip_type(signature);
    return !signature->failed && kind != ELEMENT_VALUE_TYPE && kind != ELEMENT_TYPED_REFERENCE;
}

struct known_arguments value_flow_passed(const struct known_method *callee,
                                         const struct passed_values *passed)
{
    struct known_arguments arguments = {0};
    // Shared generic code takes a hidden argument.
    if (!passed->known || !callee || !callee->home || callee->is_generic || callee->is_intrinsic ||
        callee->method.flags & (METHOD_NATIVE | METHOD_DELEGATE_INVOKE))
        return arguments;
    struct reader reader = reader_at(
        metadata_blob(&callee->home->assembly.metadata, METHOD_DEF_SIGNATURE, callee->method.token),
        0);
    struct method_signature signature = signature_method(&reader);
    enum element_type element;
    bool is_plain = is_scalar(&reader, &element);
    uint32_t count = MIN(signature.parameter_count + signature.has_this, FOLLOWED_ARGUMENT_COUNT);
    for (uint32_t index = signature.has_this, position = index;
         is_plain && index < count && position < ARGUMENT_REGISTER_COUNT; index++) {
        is_plain = is_scalar(&reader, &element);
        if ((element == ELEMENT_I4 || element == ELEMENT_U4) && passed->known >> position & 1)
            arguments.items[index] =
                known_integer_of(passed->values[position], sizeof(uint32_t), true);
        position += element != ELEMENT_R4 && element != ELEMENT_R8;
    }
    return arguments;
}

// A delegate puts its own object in the place of itself, or nothing for a static method.
static void enter_by_delegate(struct job *job)
{
    const struct known_value *given = job->call.arguments.items;
    job->is_ruled_out =
        given[0].kind == KNOWN_DELEGATE && !method_same_definition(given[0].target, job->method);
    if (!job->known || job->known->parameter_count != job->call.callee->parameter_count)
        return;
    bool has_this = !(job->known->method.flags & METHOD_STATIC);
    memcpy(&job->frame.arguments.items[has_this], &given[1],
           (FOLLOWED_ARGUMENT_COUNT - 1) * sizeof(*given));
}

static void enter_by_one(struct job *job)
{
    const struct known_method *callee = job->call.callee;
    if (callee->method.flags & METHOD_DELEGATE_INVOKE) {
        enter_by_delegate(job);
        return;
    }
    bool is_override = job->call.is_virtual && job->known &&
                       job->known->method.flags & METHOD_VIRTUAL &&
                       job->known->parameter_count == callee->parameter_count;
    if (is_override || method_same_definition(&callee->method, job->method))
        job->frame.arguments = job->call.arguments;
    if (!is_override)
        return;
    const struct lineage *lineage = lineage_read(job->runner.resolver, job->method);
    struct known_value *receiver = &job->frame.arguments.items[0];
    bool has_class = receiver->kind == KNOWN_OBJECT && receiver->class;
    job->is_ruled_out =
        (has_class && lineage_is_overridden(job->runner.resolver, receiver->class, job->method)) ||
        !known_value_confirm(
            receiver, (struct known_value){KNOWN_OBJECT, .class = lineage ? lineage->owner : NULL});
    if (job->known->is_of_value_type) // it gets what is in the box
        *receiver = (struct known_value){0};
}

static void enter(struct job *job)
{
    struct known_value *receiver = &job->call.arguments.items[0];
    bool dispatches =
        job->call.is_virtual || job->call.callee->method.flags & METHOD_DELEGATE_INVOKE;
    if (!dispatches || receiver->kind != KNOWN_CHOICE) {
        enter_by_one(job);
        return;
    }
    struct known_choices choices = *receiver->choices;
    struct known_arguments shared = {0};
    uint32_t count = 0;
    for (uint32_t index = 0; index < choices.count; index++) {
        *receiver = choices.items[index];
        job->frame.arguments = (struct known_arguments){0};
        job->is_ruled_out = false;
        enter_by_one(job);
        if (job->is_ruled_out)
            continue;
        if (!count++)
            shared = job->frame.arguments;
        known_arguments_widen(&shared, &job->frame.arguments);
    }
    job->frame.arguments = shared;
    job->is_ruled_out = !count;
}

bool value_flow_enter(struct value_flow *flow, const struct known_call *call,
                      const struct method *method, struct known_arguments *arguments)
{
    struct job job = {enter, method, .call = *call};
    bool is_done = call->callee && run_job(flow, &job);
    *arguments = is_done ? job.frame.arguments : (struct known_arguments){0};
    return !is_done || !job.is_ruled_out;
}

static void reach(struct job *job)
{
    job->is_ruled_out = job->known && !il_run_to(job->runner, job->known, &job->frame.arguments,
                                                 job->frame.variables, job->il_offset, &job->call);
}

bool value_flow_reach(struct value_flow *flow, const struct method *method,
                      const struct known_frame *frame, uint32_t il_offset, struct known_call *call)
{
    struct job job = {reach, method, .frame = *frame, .il_offset = il_offset};
    bool is_done = flow->budget > 0 && run_job(flow, &job);
    *call = is_done ? job.call : (struct known_call){0};
    return !is_done || !job.is_ruled_out;
}
