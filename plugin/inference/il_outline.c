#include "plugin/inference/il_outline.h"

#include <sys/param.h>

static bool names_argument(const struct il_instruction *instruction)
{
    return instruction->opcode >= IL_LDARG && instruction->opcode <= IL_STARG;
}

static bool names_local(const struct il_instruction *instruction)
{
    return instruction->opcode >= IL_LDLOC && instruction->opcode <= IL_STLOC;
}

uint32_t il_outline_variable(const struct il_outline *outline,
                             const struct il_instruction *instruction)
{
    return instruction->index + (names_local(instruction) ? outline->argument_count : 0);
}

static bool jumps_back(const struct il_instruction *instruction)
{
    for (uint32_t index = 0;
         instruction->flow == IL_FLOW_SWITCH && index < instruction->target_count; index++) {
        if (il_switch_target(instruction, index) <= instruction->offset)
            return true;
    }
    return (instruction->flow == IL_FLOW_BRANCH || instruction->flow == IL_FLOW_CONDITIONAL) &&
           instruction->target <= instruction->offset;
}

static bool *find_handlers(struct arena *arena, const struct il_body *body)
{
    bool *is_in_handler = ARENA_NEW(arena, bool, body->code.size + 1);
    for (uint32_t index = 0; index < body->clause_count; index++) {
        struct il_clause clause = il_body_clause(body, index);
        uint64_t end = MIN((uint64_t)clause.handler_offset + clause.handler_size, body->code.size);
        uint32_t start =
            clause.kind == IL_CLAUSE_FILTER ? clause.filter_offset : clause.handler_offset;
        if (start < end)
            memset(is_in_handler + start, true, end - start);
    }
    return is_in_handler;
}

static void note_uses(struct il_outline *outline, const bool *is_in_handler)
{
    const struct il_instruction *instructions = outline->instructions.items;
    for (uint32_t index = 0; index < outline->instructions.count; index++) {
        const struct il_instruction *instruction = &instructions[index];
        enum il_opcode opcode = instruction->opcode;
        if (!names_argument(instruction) && !names_local(instruction))
            continue;
        struct variable_use *use = &outline->uses[il_outline_variable(outline, instruction)];
        bool assigns = opcode == IL_STARG || opcode == IL_STLOC;
        use->is_assigned |= assigns;
        // A local function's closure takes over the argument, and its name.
        bool is_captured = opcode == IL_LDARG && index && index + 1 < outline->instructions.count &&
                           instruction[-1].opcode == IL_LDLOCA && instruction[1].opcode == IL_STFLD;
        use->is_untracked |= opcode == IL_LDARGA || opcode == IL_LDLOCA || is_captured ||
                             (assigns && is_in_handler[instruction->offset]);
    }
}

struct il_outline il_outline_read(struct arena *arena, const struct known_method *method)
{
    struct il_outline outline = {.argument_count = MIN(method->parameter_count, UINT16_MAX) +
                                                   !(method->method.flags & METHOD_STATIC)};
    struct bytes code = method->body.code;
    ARRAY_RESERVE(arena, &outline.instructions, (uint32_t)code.size / 2 + 2);
    uint32_t local_count = 0;
    struct il_instruction instruction;
    for (uint32_t at = 0; il_decode(code, at, &instruction); at += instruction.size) {
        *ARRAY_PUSH(arena, &outline.instructions) = instruction;
        outline.has_loops |= jumps_back(&instruction);
        if (names_argument(&instruction))
            outline.argument_count = MAX(outline.argument_count, instruction.index + 1);
        else if (names_local(&instruction))
            local_count = MAX(local_count, instruction.index + 1);
    }
    outline.variable_count = outline.argument_count + local_count;
    outline.uses = ARENA_NEW(arena, struct variable_use, outline.variable_count + 1);
    note_uses(&outline, find_handlers(arena, &method->body));
    return outline;
}
