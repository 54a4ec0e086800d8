#include "jit/attribution/il_effects.h"

#include "jit/attribution/il_constants.h"
#include "jit/attribution/il_objects.h"

uint32_t il_new_value(struct il_evaluator *evaluator, struct origin value)
{
    *ARRAY_PUSH(evaluator->arena, &evaluator->graph->values) = value;
    *ARRAY_PUSH(evaluator->arena, &evaluator->first_accesses) = 0;
    return evaluator->graph->values.count - 1;
}

static uint32_t new_value_of_kind(struct il_evaluator *evaluator, enum origin_kind kind)
{
    return il_new_value(evaluator, (struct origin){.kind = kind});
}

uint32_t il_pop(struct il_frame *frame)
{
    return frame->stack.count ? frame->stack.items[--frame->stack.count] : 0;
}

void il_push(struct il_evaluator *evaluator, struct il_frame *frame, uint32_t value)
{
    *ARRAY_PUSH(evaluator->arena, &frame->stack) = value;
}

static bool names_variable(enum il_opcode opcode)
{
    return opcode >= IL_LDARG && opcode <= IL_STLOC;
}

static enum variable_class variable_class(enum il_opcode opcode)
{
    return opcode <= IL_STARG ? IL_ARGUMENTS : IL_LOCALS;
}

void il_survey_variables(struct arena *arena, const struct il_instruction *instructions,
                         uint32_t count, uint32_t argument_count, struct il_frame *frame)
{
    frame->variable_counts[IL_ARGUMENTS] = argument_count;
    for (uint32_t index = 0; index < count; index++) {
        const struct il_instruction *instruction = &instructions[index];
        uint32_t *size = &frame->variable_counts[variable_class(instruction->opcode)];
        if (names_variable(instruction->opcode) && instruction->index >= *size)
            *size = instruction->index + 1;
    }
    for (int class = IL_LOCALS; class <= IL_ARGUMENTS; class ++)
        frame->variables[class] =
            ARENA_NEW(arena, struct il_variable, frame->variable_counts[class]);
    for (uint32_t index = 0; index < count; index++) {
        enum il_opcode opcode = instructions[index].opcode;
        if (!names_variable(opcode))
            continue;
        struct il_variable *variable =
            &frame->variables[variable_class(opcode)][instructions[index].index];
        variable->is_exposed |= opcode == IL_LDARGA || opcode == IL_LDLOCA;
        if (opcode == IL_STLOC || opcode == IL_STARG)
            variable->assignments = variable->assignments || opcode == IL_STARG ? 2 : 1;
    }
}

static void use_variable(struct il_evaluator *evaluator, struct il_frame *frame,
                         const struct il_instruction *instruction, struct step *step)
{
    enum il_opcode opcode = instruction->opcode;
    struct il_variable *variable = &frame->variables[variable_class(opcode)][instruction->index];
    if (opcode == IL_LDARGA || opcode == IL_LDLOCA) {
        il_push(evaluator, frame, new_value_of_kind(evaluator, ORIGIN_FRAME));
        return;
    }
    if (opcode == IL_STLOC || opcode == IL_STARG) {
        variable->value = il_pop(frame);
        variable->assigned_at = evaluator->graph->steps.count;
        if (variable->assignments == 1)
            *ARRAY_PUSH(evaluator->arena, &frame->assigned) = variable;
        step->traits = STEP_COMPUTES | STEP_ASSIGNS;
    } else {
        bool may_have_changed = variable->assignments > 1 && variable->block != frame->block;
        if (!variable->value || variable->is_exposed || may_have_changed)
            variable->value = new_value_of_kind(evaluator, ORIGIN_UNKNOWN);
        il_push(evaluator, frame, variable->value);
    }
    variable->block = frame->block;
}

void il_access(struct il_evaluator *evaluator, struct step *step, uint32_t address, int32_t offset)
{
    struct il_graph *graph = evaluator->graph;
    int64_t total = offset;
    step->base = origin_base(&graph->values, address, &total);
    step->offset = offset == ANY_OFFSET ? ANY_OFFSET : (int32_t)total;
    if (graph->values.items[step->base].kind == ORIGIN_FRAME)
        return;
    step->traits |= STEP_ACCESSES;
    step->first_access = graph->steps.count;
    uint32_t *first = &evaluator->first_accesses.items[step->base];
    if (*first) {
        step->first_access = *first - 1;
    } else if (step->base) {
        *first = graph->steps.count + 1;
        *ARRAY_PUSH(evaluator->arena, &evaluator->dominating) = graph->steps.count;
    }
}

void il_forget_accesses_after(struct il_evaluator *evaluator, uint32_t step)
{
    index_array *dominating = &evaluator->dominating;
    while (dominating->count && dominating->items[dominating->count - 1] > step) {
        uint32_t access = dominating->items[--dominating->count];
        evaluator->first_accesses.items[evaluator->graph->steps.items[access].base] = 0;
    }
}

void il_forget_assignments_after(struct il_frame *frame, uint32_t step)
{
    while (frame->assigned.count &&
           frame->assigned.items[frame->assigned.count - 1]->assigned_at > step)
        frame->assigned.items[--frame->assigned.count]->value = 0;
}

static uint32_t loaded_value(struct il_evaluator *evaluator, const struct step *step)
{
    if (!(step->traits & STEP_ACCESSES) || step->offset == ANY_OFFSET)
        return new_value_of_kind(evaluator, ORIGIN_UNKNOWN);
    return il_new_value(evaluator, (struct origin){ORIGIN_LOAD, step->base, step->offset});
}

static uint32_t use_field(struct il_evaluator *evaluator, enum il_opcode opcode, uint32_t object,
                          struct step *step)
{
    if (!step->fact || step->fact->kind != FACT_INSTANCE_FIELD) {
        step->traits |= STEP_USES_HELPER;
        return 0;
    }
    int32_t offset = (int32_t)step->fact->field_offset;
    il_access(evaluator, step, object, offset);
    if (opcode == IL_LDFLDA)
        return il_new_value(evaluator, origin_add(&evaluator->graph->values, object, offset));
    if (opcode == IL_STFLD)
        step->traits |= STEP_STORES | STEP_USES_HELPER;
    return opcode == IL_LDFLD ? loaded_value(evaluator, step) : 0;
}

static uint32_t use_element(struct il_evaluator *evaluator, enum il_opcode opcode, uint32_t array,
                            struct step *step)
{
    il_access(evaluator, step, array, ARRAY_LENGTH_OFFSET);
    step->traits |= STEP_CHECKS_BOUNDS;
    if (opcode == IL_STELEM_REF || opcode == IL_STELEM || opcode == IL_LDELEMA)
        step->traits |= STEP_USES_HELPER;
    if (opcode == IL_LDELEMA)
        return new_value_of_kind(evaluator, ORIGIN_COMPUTED);
    return il_new_value(evaluator, (struct origin){ORIGIN_ELEMENT, step->base, 0});
}

static uint32_t sum(struct il_evaluator *evaluator, const uint32_t *operands, int sign)
{
    const origin_table *values = &evaluator->graph->values;
    struct origin left = values->items[operands[0]];
    struct origin right = values->items[operands[1]];
    int64_t constant;
    if (sign < 0 && il_fold(values, evaluator->first_fresh, IL_SUB, operands, &constant))
        return il_new_value(evaluator, (struct origin){ORIGIN_CONSTANT, 0, constant});
    if (right.kind == ORIGIN_CONSTANT && right.number == 0)
        return operands[0];
    if (right.kind == ORIGIN_CONSTANT && right.number != INT64_MIN)
        return il_new_value(evaluator, origin_add(values, operands[0], sign * right.number));
    if (left.kind == ORIGIN_CONSTANT && sign > 0)
        return il_new_value(evaluator, origin_add(values, operands[1], left.number));
    return new_value_of_kind(evaluator, ORIGIN_COMPUTED);
}

static bool is_between(enum il_opcode opcode, enum il_opcode first, enum il_opcode last)
{
    return opcode >= first && opcode <= last;
}

// For the opcodes that come in families. Returns the value to push, or zero for an unknown one.
static uint32_t evaluate_family(struct il_evaluator *evaluator, enum il_opcode opcode,
                                const uint32_t *operands, struct step *step)
{
    if (is_between(opcode, IL_LDIND_I1, IL_LDIND_REF)) {
        il_access(evaluator, step, operands[0], 0);
        return loaded_value(evaluator, step);
    }
    if (is_between(opcode, IL_STIND_REF, IL_STIND_R8) || opcode == IL_STIND_I) {
        il_access(evaluator, step, operands[0], 0);
        step->traits |= STEP_STORES | (opcode == IL_STIND_REF ? STEP_USES_HELPER : 0);
        return 0;
    }
    if (is_between(opcode, IL_LDELEMA, IL_STELEM))
        return use_element(evaluator, opcode, operands[0], step);
    if (is_between(opcode, IL_DIV, IL_REM_UN)) {
        step->traits |= STEP_DIVIDES | STEP_USES_HELPER;
        step->base = operands[1];
    } else if (is_between(opcode, IL_CONV_OVF_I1_UN, IL_CONV_OVF_U_UN) ||
               is_between(opcode, IL_CONV_OVF_I1, IL_CONV_OVF_U8) ||
               is_between(opcode, IL_CONV_OVF_I, IL_SUB_OVF_UN) || opcode == IL_CKFINITE) {
        step->traits |= STEP_CHECKS_OVERFLOW | STEP_USES_HELPER;
    }
    int64_t constant;
    if (il_fold(&evaluator->graph->values, evaluator->first_fresh, opcode, operands, &constant))
        return il_new_value(evaluator, (struct origin){ORIGIN_CONSTANT, 0, constant});
    return new_value_of_kind(evaluator, ORIGIN_COMPUTED);
}

// Returns the value to push, or zero for an unknown one.
static uint32_t evaluate(struct il_evaluator *evaluator, const struct il_instruction *instruction,
                         const uint32_t *operands, struct step *step)
{
    enum il_opcode opcode = instruction->opcode;
    step->traits = STEP_COMPUTES;
    switch (opcode) {
    case IL_LDNULL:
    case IL_LDC_I4:
    case IL_LDC_I8:
        step->traits = 0;
        return il_new_value(
            evaluator,
            (struct origin){ORIGIN_CONSTANT, 0, opcode == IL_LDNULL ? 0 : instruction->constant});
    case IL_NOP:
    case IL_POP:
    case IL_DUP:
    case IL_CONV_I:
    case IL_CONV_U:
    case IL_CONV_I8:
        step->traits = 0;
        return operands[0];
    case IL_ADD:
    case IL_SUB:
        return sum(evaluator, operands, opcode == IL_ADD ? 1 : -1);
    case IL_LDFLD:
    case IL_LDFLDA:
    case IL_STFLD:
        return use_field(evaluator, opcode, operands[0], step);
    case IL_LDLEN:
        il_access(evaluator, step, operands[0], ARRAY_LENGTH_OFFSET);
        return loaded_value(evaluator, step);
    case IL_CONV_I4: {
        struct origin source = evaluator->graph->values.items[operands[0]];
        return source.kind == ORIGIN_CONSTANT && source.number != (int32_t)source.number
                   ? 0
                   : operands[0];
    }
    case IL_STOBJ:
    case IL_INITOBJ:
    case IL_CPOBJ:
    case IL_CPBLK:
    case IL_INITBLK:
        step->traits |= STEP_STORES;
        // fall through
    case IL_LDOBJ:
    case IL_UNBOX:
    case IL_UNBOX_ANY:
    case IL_LDVIRTFTN:
        step->traits |= STEP_USES_HELPER | (opcode == IL_UNBOX_ANY ? STEP_CASTS : 0);
        il_access(evaluator, step, operands[0], ANY_OFFSET);
        return 0;
    case IL_CASTCLASS:
        step->traits |= STEP_USES_HELPER | STEP_CASTS;
        return operands[0];
    case IL_LDSFLDA:
        step->traits |= STEP_USES_HELPER;
        return new_value_of_kind(evaluator, ORIGIN_FRAME);
    case IL_NEWARR:
    case IL_BOX:
        step->traits |= STEP_USES_HELPER;
        return new_value_of_kind(evaluator, ORIGIN_RESULT);
    case IL_LDSFLD:
        step->traits |= STEP_USES_HELPER;
        if (!step->fact->static_address)
            return 0;
        return il_new_value(evaluator,
                            (struct origin){ORIGIN_STATIC, 0, (int64_t)step->fact->static_address});
    case IL_STSFLD:
        step->traits |= STEP_STORES | STEP_USES_HELPER;
        return 0;
    case IL_ISINST:
    case IL_LDSTR:
    case IL_LDTOKEN:
    case IL_LDFTN:
    case IL_REFANYVAL:
    case IL_REFANYTYPE:
    case IL_BREAK:
        step->traits |= STEP_USES_HELPER;
        return 0;
    default:
        return evaluate_family(evaluator, opcode, operands, step);
    }
}

void il_evaluate(struct il_evaluator *evaluator, struct il_frame *frame,
                 const struct il_instruction *instruction, struct step *step)
{
    if (instruction->flow == IL_FLOW_PREFIX)
        return;
    if (names_variable(instruction->opcode)) {
        use_variable(evaluator, frame, instruction, step);
        return;
    }
    uint32_t operands[3] = {0};
    for (int position = (uint8_t)instruction->pops; position-- > 0;)
        operands[position] = il_pop(frame);
    uint32_t result = evaluate(evaluator, instruction, operands, step);
    if (!result && instruction->pushes)
        result = new_value_of_kind(evaluator, ORIGIN_UNKNOWN);
    result = il_objects_follow(evaluator, instruction, step->fact, operands, result);
    for (int count = 0; count < instruction->pushes; count++)
        il_push(evaluator, frame, result);
}
