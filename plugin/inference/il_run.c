// Sweeps the IL from top to bottom until the states at the heads of its loops settle. A last sweep
// then stands for the stretch since the last jump back, in which what the variables hold at the
// goal is what they held since their last assignment.
#include "plugin/inference/il_run.h"

#include <sys/param.h>

#include "jit/metadata/signature.h"
#include "plugin/inference/il_outline.h"
#include "plugin/inference/il_values.h"

enum {
    DEEPEST_CALL = 8,
    LARGEST_CALLEE = 400,       // bytes of IL, of one that is given a number
    LARGEST_GETTER = 32,        // the same, of one that is given only an object
    VALUES_AN_INSTRUCTION = 16, // that can be copied in the time of one
};

// The variables, and then the evaluation stack.
struct state {
    uint32_t count;
    struct known_value values[];
};

struct run {
    struct il_runner runner;
    const struct known_method *method;
    struct il_outline outline;
    uint32_t capacity;       // of a state
    struct state **entries;  // by offset: the method's start, its handlers and its loops
    struct state **arrivals; // by offset: the jumps forward of this sweep
    struct state *now;       // NULL in code that cannot be reached
    bool is_constrained;     // the next call takes the address of its receiver
    bool is_unsettled;
    bool has_failed;          // the IL is invalid, or the budget is spent
    struct known_value *held; // for each variable, at the goal; NULL before the last sweep
    uint32_t *held_since;
    struct known_value result;
    bool has_result;
};

static struct known_value run_whole(struct il_runner runner, const struct known_method *method,
                                    const struct known_arguments *arguments);

static struct state *new_state(const struct run *run)
{
    return arena_allocate(run->runner.scratch, 1,
                          sizeof(struct state) + run->capacity * sizeof(struct known_value));
}

static void spend(struct run *run, uint32_t instructions)
{
    *run->runner.budget -= instructions;
    run->has_failed |= *run->runner.budget < 0;
}

// Returns whether `*into` changed.
static bool merge(struct run *run, struct state **into, const struct state *from)
{
    spend(run, from && !run->has_failed ? run->capacity / VALUES_AN_INSTRUCTION : 0);
    if (!from || run->has_failed)
        return false;
    bool has_changed = !*into;
    if (!*into) {
        *into = new_state(run);
        memcpy(*into, from, sizeof(*from) + from->count * sizeof(*from->values));
    }
    run->has_failed |= (*into)->count != from->count;
    for (uint32_t index = 0; index < from->count; index++)
        has_changed |= known_value_widen(&(*into)->values[index], from->values[index]);
    return has_changed;
}

static struct known_value pop(struct run *run)
{
    run->has_failed |= run->now->count <= run->outline.variable_count;
    return run->has_failed ? (struct known_value){0} : run->now->values[--run->now->count];
}

static void push(struct run *run, struct known_value value)
{
    run->has_failed |= run->now->count == run->capacity;
    if (!run->has_failed)
        run->now->values[run->now->count++] = value;
}

static void jump(struct run *run, uint32_t from, uint32_t to)
{
    if (to > from)
        merge(run, &run->arrivals[to], run->now);
    else if (!run->held)
        run->is_unsettled |= merge(run, &run->entries[to], run->now);
}

static void run_branch(struct run *run, const struct il_instruction *instruction)
{
    struct known_value right =
        instruction->pops == 2 ? pop(run) : known_integer((struct il_integer){0});
    struct known_value left = instruction->pops ? pop(run) : right;
    bool is_switch = instruction->flow == IL_FLOW_SWITCH;
    struct known_value choice =
        is_switch ? left : known_value_compute(instruction->opcode, left, right);
    bool is_decided = choice.kind == KNOWN_INTEGER;
    if (instruction->opcode == IL_LEAVE)
        run->now->count = run->outline.variable_count;
    bool goes_on = instruction->flow != IL_FLOW_BRANCH;
    for (uint32_t index = 0; index < (is_switch ? instruction->target_count : 1); index++) {
        if (is_decided && choice.number != (is_switch ? index : 1))
            continue;
        jump(run, instruction->offset,
             is_switch ? il_switch_target(instruction, index) : instruction->target);
        goes_on &= !is_decided;
    }
    if (!goes_on)
        run->now = NULL;
}

// Takes the arguments off the stack, and returns whether the call leaves a value there.
static bool read_call(struct run *run, const struct il_instruction *instruction,
                      struct known_call *call)
{
    struct known_assembly *home = run->method->home;
    struct reader reader =
        reader_at(assembly_call_signature(&home->assembly, instruction->token), 0);
    struct method_signature signature = signature_method(&reader);
    run->has_failed |= reader.failed;
    *call = (struct known_call){resolver_method(run->runner.resolver, home, instruction->token)};
    call->is_virtual = instruction->opcode == IL_CALLVIRT && call->callee &&
                       call->callee->method.flags & METHOD_VIRTUAL;
    if (instruction->opcode == IL_CALLI)
        pop(run);
    bool constructs = instruction->opcode == IL_NEWOBJ;
    for (uint32_t index = signature.parameter_count + signature.has_this;
         index-- > constructs && !run->has_failed;) {
        struct known_value argument = pop(run);
        if (index < FOLLOWED_ARGUMENT_COUNT)
            call->arguments.items[index] = argument;
    }
    if (constructs)
        call->arguments.items[0] = il_value_constructed(run->runner.resolver, call);
    else if (run->is_constrained && signature.has_this)
        call->arguments.items[0] = (struct known_value){0};
    run->is_constrained = false;
    return constructs || signature.returns_value;
}

// The JIT has its own idea of some of the framework's methods.
static struct known_value result_of(const struct run *run, const struct known_call *call)
{
    const struct known_method *callee = call->callee;
    size_t largest = 0;
    for (int index = 0; index < FOLLOWED_ARGUMENT_COUNT; index++) {
        struct known_value argument = call->arguments.items[index];
        largest = MAX(largest, argument.kind == KNOWN_INTEGER ? LARGEST_CALLEE
                               : argument.address             ? LARGEST_GETTER
                                                              : 0);
    }
    if (!callee || !callee->home || callee->home->module->is_framework ||
        callee->method.flags & METHOD_VIRTUAL || callee->body.code.size > largest ||
        run->runner.depth == DEEPEST_CALL)
        return (struct known_value){0};
    struct il_runner inner = run->runner;
    inner.depth++;
    return run_whole(inner, callee, &call->arguments);
}

static void run_call(struct run *run, const struct il_instruction *instruction)
{
    struct known_call call;
    if (read_call(run, instruction, &call))
        push(run,
             instruction->opcode == IL_NEWOBJ ? call.arguments.items[0] : result_of(run, &call));
}

static struct known_value load(const struct run *run, const struct il_instruction *instruction)
{
    uint32_t variable = il_outline_variable(&run->outline, instruction);
    struct known_value value = run->now->values[variable];
    if (run->held && instruction->offset >= run->held_since[variable])
        known_value_confirm(&value, run->held[variable]);
    return run->outline.uses[variable].is_untracked ? (struct known_value){0} : value;
}

static void run_plain(struct run *run, const struct il_instruction *instruction)
{
    struct known_value operands[3] = {[1] = known_integer((struct il_integer){0})};
    for (int position = (uint8_t)instruction->pops; position-- > 0;)
        operands[position] = pop(run);
    run->is_constrained |= instruction->opcode == IL_CONSTRAINED;
    if (instruction->opcode == IL_STARG || instruction->opcode == IL_STLOC)
        run->now->values[il_outline_variable(&run->outline, instruction)] = operands[0];
    bool loads = instruction->opcode == IL_LDARG || instruction->opcode == IL_LDLOC;
    for (int count = 0; count < instruction->pushes; count++)
        push(run, loads ? load(run, instruction)
                        : il_value_of(run->runner, run->method, instruction, operands));
}

static void run_exit(struct run *run, const struct il_instruction *instruction)
{
    if (instruction->flow == IL_FLOW_RETURN) {
        bool has_value =
            instruction->opcode == IL_RET && run->now->count > run->outline.variable_count;
        struct known_value result = has_value ? pop(run) : (struct known_value){0};
        if (!run->has_result)
            run->result = result;
        known_value_widen(&run->result, result);
        run->has_result = true;
    }
    run->now = NULL;
}

// Stops before the instruction at `goal`, and returns that; NULL if there is none.
static const struct il_instruction *sweep(struct run *run, uint32_t goal)
{
    run->now = NULL;
    run->is_unsettled = false;
    spend(run, run->outline.instructions.count);
    for (uint32_t index = 0; index < run->outline.instructions.count && !run->has_failed; index++) {
        const struct il_instruction *instruction = &run->outline.instructions.items[index];
        merge(run, &run->now, run->entries[instruction->offset]);
        merge(run, &run->now, run->arrivals[instruction->offset]);
        run->arrivals[instruction->offset] = NULL;
        if (instruction->offset == goal)
            return instruction;
        if (!run->now)
            continue;
        if (instruction->flow == IL_FLOW_NEXT || instruction->flow == IL_FLOW_PREFIX)
            run_plain(run, instruction);
        else if (instruction->flow == IL_FLOW_CALL)
            run_call(run, instruction);
        else if (instruction->flow <= IL_FLOW_SWITCH)
            run_branch(run, instruction);
        else
            run_exit(run, instruction);
    }
    return NULL;
}

// An exception may come from anywhere, so only what is never assigned is known.
static void add_handler(struct run *run, uint32_t offset, bool has_exception)
{
    struct state *state = new_state(run);
    state->count = run->outline.variable_count + has_exception;
    for (uint32_t index = 0; index < run->outline.variable_count; index++) {
        if (!run->outline.uses[index].is_assigned)
            state->values[index] = run->entries[0]->values[index];
    }
    run->has_failed |= offset >= run->method->body.code.size;
    if (!run->has_failed)
        merge(run, &run->entries[offset], state);
}

static struct run start_run(struct il_runner runner, const struct known_method *method,
                            const struct known_arguments *arguments)
{
    const struct il_body *body = &method->body;
    struct run run = {runner, method, .has_failed = *runner.budget < 0 || !body->code.size};
    if (run.has_failed)
        return run;
    run.outline = il_outline_read(runner.scratch, method);
    run.capacity = run.outline.variable_count + body->max_stack + 1;
    run.entries = ARENA_NEW(runner.scratch, struct state *, body->code.size);
    run.arrivals = ARENA_NEW(runner.scratch, struct state *, body->code.size);
    run.entries[0] = new_state(&run);
    run.entries[0]->count = run.outline.variable_count;
    for (uint32_t index = 0; index < run.outline.argument_count && index < FOLLOWED_ARGUMENT_COUNT;
         index++)
        run.entries[0]->values[index] = arguments->items[index];
    for (uint32_t index = 0; index < body->clause_count && !run.has_failed; index++) {
        struct il_clause clause = il_body_clause(body, index);
        add_handler(&run, clause.handler_offset, clause.kind <= IL_CLAUSE_FILTER);
        if (clause.kind == IL_CLAUSE_FILTER)
            add_handler(&run, clause.filter_offset, true);
    }
    return run;
}

static void settle(struct run *run)
{
    do
        sweep(run, UINT32_MAX);
    while (run->is_unsettled && !run->has_failed);
}

static struct known_value run_whole(struct il_runner runner, const struct known_method *method,
                                    const struct known_arguments *arguments)
{
    struct run run = start_run(runner, method, arguments);
    settle(&run);
    return run.has_failed ? (struct known_value){0} : run.result;
}

// NULL for one that the method does not have, or that a run cannot follow.
static const struct variable_use *use_of(const struct il_outline *outline,
                                         struct known_variable variable)
{
    uint64_t number =
        (uint64_t)variable.index + (variable.is_argument ? 0 : outline->argument_count);
    bool exists =
        number < (variable.is_argument ? outline->argument_count : outline->variable_count);
    return exists && !outline->uses[number].is_untracked ? &outline->uses[number] : NULL;
}

static void hold_variables(struct run *run, struct known_variables variables, uint32_t goal)
{
    const struct il_outline *outline = &run->outline;
    run->held = ARENA_NEW(run->runner.scratch, struct known_value, outline->variable_count + 1);
    run->held_since = ARENA_NEW(run->runner.scratch, uint32_t, outline->variable_count + 1);
    for (uint32_t index = 0; index < variables.count; index++) {
        const struct variable_use *use = use_of(outline, variables.items[index]);
        if (use)
            run->held[use - outline->uses] = variables.items[index].value;
    }
    for (uint32_t index = 0; index < outline->instructions.count; index++) {
        const struct il_instruction *instruction = &outline->instructions.items[index];
        if (instruction->offset < goal &&
            (instruction->opcode == IL_STARG || instruction->opcode == IL_STLOC))
            run->held_since[il_outline_variable(outline, instruction)] = instruction->offset;
    }
}

bool il_run_to(struct il_runner runner, const struct known_method *method,
               const struct known_arguments *arguments, struct known_variables at_goal,
               uint32_t il_offset, struct known_call *call)
{
    // Constructors and `init` accessors assign readonly fields.
    const char *name = method->method.name;
    if (strcmp(name, ".ctor") == 0 || strstr(name, "set_"))
        runner.heap = NULL;
    struct run run = start_run(runner, method, arguments);
    if (run.outline.has_loops)
        settle(&run);
    hold_variables(&run, at_goal, il_offset);
    const struct il_instruction *goal = sweep(&run, il_offset);
    struct known_call found = {0};
    if (goal && run.now && goal->flow == IL_FLOW_CALL)
        read_call(&run, goal, &found);
    else if (goal && run.now && goal->flow == IL_FLOW_NEXT)
        for (int position = (uint8_t)goal->pops; position-- > 0;)
            found.arguments.items[position] = pop(&run);
    *call = run.has_failed ? (struct known_call){0} : found;
    return run.has_failed || !goal || run.now;
}

struct known_arguments il_run_constant_arguments(struct il_runner runner,
                                                 const struct known_method *method,
                                                 struct known_variables variables)
{
    struct known_arguments arguments = {0};
    struct il_outline outline = il_outline_read(runner.scratch, method);
    for (uint32_t index = 0; index < variables.count; index++) {
        struct known_variable variable = variables.items[index];
        const struct variable_use *use = use_of(&outline, variable);
        if (use && !use->is_assigned && variable.is_argument &&
            variable.index < FOLLOWED_ARGUMENT_COUNT)
            arguments.items[variable.index] = variable.value;
    }
    return arguments;
}
