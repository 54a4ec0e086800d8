// The branch between the two becomes a `pop`. So a block that is nested in the statement before it,
// follows a `pop` and runs straight to an exit is what is left of an `if`.
#include "plugin/inference/merged_blocks.h"

struct question {
    struct resolver *resolver;
    const struct method *method;
    uint32_t il_offset;
    bool answer;
};

// A catch block drops its exception, and a try block is nested with no branch before it.
static bool is_at_clause(const struct il_body *body, uint32_t pop_offset)
{
    for (uint32_t index = 0; index < body->clause_count; index++) {
        struct il_clause clause = il_body_clause(body, index);
        if (clause.handler_offset == pop_offset || clause.try_offset == pop_offset + 1)
            return true;
    }
    return false;
}

static bool is_merged(const struct known_method *method, uint32_t il_offset)
{
    struct sequence_points points = method->points;
    uint32_t next = 0;
    uint32_t column = 0; // of the last statement
    bool follows_pop = false;
    uint32_t suspect_column = 0; // of the nested block, while it lasts
    struct il_instruction instruction;
    for (uint32_t at = 0; il_decode(method->body.code, at, &instruction); at += instruction.size) {
        for (; next < points.count && points.items[next].il_offset <= at; next++) {
            const struct sequence_point *point = &points.items[next];
            if (!point->position.line)
                continue;
            if (point->column < suspect_column)
                suspect_column = 0;
            if (at <= il_offset && follows_pop && column && point->column > column &&
                !suspect_column && !is_at_clause(&method->body, at - 1))
                suspect_column = point->column;
            column = point->column;
        }
        follows_pop = instruction.opcode == IL_POP;
        if (instruction.flow <= IL_FLOW_CALL)
            continue;
        if (at >= il_offset)
            return suspect_column &&
                   (instruction.flow > IL_FLOW_SWITCH || instruction.opcode == IL_LEAVE);
        suspect_column = 0;
    }
    return false;
}

static struct error *answer(void *context)
{
    struct question *question = context;
    const struct known_method *method = resolver_definition(question->resolver, question->method);
    question->answer = method && is_merged(method, question->il_offset);
    return NULL;
}

bool merged_block_holds(struct inference *inference, const struct method *method,
                        uint32_t il_offset)
{
    struct question question = {inference_resolver(inference), method, il_offset};
    if (question.resolver)
        error_destroy(arena_guard(question.resolver->arena, answer, &question));
    return question.answer;
}
